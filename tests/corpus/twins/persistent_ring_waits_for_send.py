# ranks: 3, expect: unsafe-buffering
"""Each rank completes its persistent send before it starts the matching receive."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mine, theirs = np.full(2, float(rank)), np.empty(2)
send = comm.Send_init(mine, (rank + 1) % comm.size)
receive = comm.Recv_init(theirs, (rank - 1) % comm.size)
for _ in range(3):
    send.Start()
    send.Wait()  # <-
    receive.Start()
    receive.Wait()
send.Free()
receive.Free()

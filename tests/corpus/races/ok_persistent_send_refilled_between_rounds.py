# ranks: 2, expect: clean
"""An inactive persistent request does not own its buffer."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(3)
request = comm.Send_init(data, 1) if rank == 0 else comm.Recv_init(data, 0)
for step in range(3):
    data.fill(step)
    request.Start()
    request.Wait()
request.Free()

# ranks: 2, expect: leak
"""The last round's send is started and forgotten."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(2)
if rank == 0:
    request = comm.Send_init(data, 1)
    request.Start()
    request.Wait()
    request.Start()  # <-
else:
    comm.Recv(data, 0)
    comm.Recv(data, 0)

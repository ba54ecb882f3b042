# ranks: 2, expect: buffer-race
"""A started persistent send's buffer is refilled."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(3)
request = comm.Send_init(data, 1) if rank == 0 else comm.Recv_init(data, 0)
for step in range(3):
    request.Start()  # <-
    if rank == 0:
        data.fill(step)  # <-
    request.Wait()
request.Free()

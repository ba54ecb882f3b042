# ranks: 2, expect: clean
"""The broadcast is non-blocking, so the message can pass it."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.full(2, float(rank))
if rank == 0:
    request = comm.Ibcast(data)
    comm.ssend("go", 1)
else:
    comm.recv(source=0)
    request = comm.Ibcast(data)
request.Wait()

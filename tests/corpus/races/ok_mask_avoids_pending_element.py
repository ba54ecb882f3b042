# ranks: 2, expect: clean
"""A boolean index and a list of indices go round the element being sent."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.arange(5.0)
if rank == 0:
    request = comm.Isend(data[2:3], 1)
    data[data != 2] = 2.0
    data[[0, 4]] += 1
    request.Wait()
else:
    comm.Recv(data[:1], 0)

# ranks: 2, expect: buffer-race
"""The root changes its data through out= during a broadcast."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data, other = np.ones(4), np.ones(4)
request = comm.Ibcast(data, 0)  # <-
if rank == 0:
    np.multiply(other, 1.0, out=data)  # <-
request.Wait()

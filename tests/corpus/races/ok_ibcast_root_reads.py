# ranks: 2, expect: clean
"""The root may read what it broadcasts."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data, other = np.ones(4), np.ones(4)
request = comm.Ibcast(data, 0)
if rank == 0:
    np.multiply(data, 2.0, out=other)
request.Wait()

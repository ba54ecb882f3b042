# ranks: 2, expect: invalid-argument
"""Both ends call 64-bit integers MPI.INT."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.arange(4, dtype=np.int64)
comm.Bcast([data, MPI.INT])  # <-

# ranks: 2, expect: type-mismatch
"""np.arange makes integers, and np.empty floats."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.arange(4) if rank == 0 else np.empty(4)
comm.Bcast(data)  # <-

# ranks: 2, expect: type-mismatch
"""The target's datatype is not the origin's."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
win = MPI.Win.Allocate(16, 8, comm=comm)
values = np.ones(2, np.int64)
win.Fence()
win.Put(values, 1 - rank, (0, 2, MPI.DOUBLE))  # <-
win.Fence()
win.Free()

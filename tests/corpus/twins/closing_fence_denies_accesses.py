# ranks: 2, expect: rma-epoch
"""The assertion of the opening fence is repeated at the closing one."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
win, value = MPI.Win.Allocate(8, comm=comm), np.ones(1)
win.Fence(MPI.MODE_NOPRECEDE)
win.Put(value, 1 - rank)
win.Fence(MPI.MODE_NOPRECEDE)  # <-
win.Free()

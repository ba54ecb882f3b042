# ranks: 3, expect: rma-race
"""A plain Get is not atomic with an Accumulate."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
if rank == 1:
    win.Accumulate(value, 0)  # <-
elif rank == 2:
    win.Get(value, 0)  # <-
win.Fence()
win.Free()

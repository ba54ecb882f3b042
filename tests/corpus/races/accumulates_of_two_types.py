# ranks: 3, expect: rma-race
"""Accumulates of different basic types are not atomic together."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
got = np.zeros(1, "i")
win.Fence()
if rank == 1:
    win.Accumulate(value, 0)  # <-
elif rank == 2:
    win.Accumulate(got.view("f"), 0)  # <-
win.Fence()
win.Free()

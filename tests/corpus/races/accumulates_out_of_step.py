# ranks: 3, expect: rma-race
"""Accumulates whose elements overlap in part are not atomic."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(2, "i")
win = MPI.Win.Create(mem, 1, comm=comm)
win.Fence()
if rank:
    win.Accumulate(value, 0, target=rank)  # <-
win.Fence()
win.Free()

# ranks: 2, expect: rma-race
"""A fence completes the operations of its own window only."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
spare = MPI.Win.Allocate(8, comm=comm)
win.Fence()
win.Put(value, 1 - rank)  # <-
spare.Fence()
seen = mem.max()  # <-
win.Fence()
spare.Free()
win.Free()

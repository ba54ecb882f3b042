# ranks: 2, expect: rma-race
"""A collective reads window memory that a Put is writing."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(value, 1 - rank)  # <-
comm.Allreduce(mem, np.empty(4))  # <-
win.Fence()
win.Free()

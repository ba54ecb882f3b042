# ranks: 2, expect: clean
"""A Put's origin is window memory that nobody writes."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(mem[:2], 1 - rank, target=2)
win.Fence()
win.Free()

# ranks: 2, expect: clean
"""A collective reads the window after the fence."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(value, 1 - rank)
win.Fence()
comm.Allreduce(mem, np.empty(4))
win.Free()

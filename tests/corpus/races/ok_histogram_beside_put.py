# ranks: 2, expect: clean
"""at, put, take and item touch only the elements that they name."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(value, 1 - rank, target=3)
np.add.at(mem, [0, 2, 2], 1.0)
mem.put(1, mem.item(0) + np.take(mem, [1, 2]).sum())
win.Fence()
win.Free()

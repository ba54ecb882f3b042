# ranks: 2, expect: clean
"""A reversed, strided view steps over the element that is put."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(6, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(value, 1 - rank, target=2)
view = mem[::-2]
view += 1.0
win.Fence()
win.Free()

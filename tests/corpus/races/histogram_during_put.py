# ranks: 2, expect: rma-race
"""np.add.at writes the element that is put."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Fence()
win.Put(value, 1 - rank, target=3)  # <-
np.add.at(mem, [0, 3, 3], 1.0)  # <-
win.Fence()
win.Free()

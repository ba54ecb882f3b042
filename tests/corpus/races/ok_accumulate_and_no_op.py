# ranks: 3, expect: clean
"""NO_OP is atomic with any operator, and one origin's accumulates keep their order."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
got = np.zeros(1, "i")
win.Fence()
if rank == 1:
    win.Accumulate(value, 0)
    win.Accumulate(value, 0, op=MPI.MAX)
elif rank == 2:
    win.Get_accumulate(value, got, 0, op=MPI.NO_OP)
win.Fence()
win.Free()

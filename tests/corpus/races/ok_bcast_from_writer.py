# ranks: 2, expect: clean
"""A broadcast orders its root before the others."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 1:
    win.Lock(0)
    win.Put(value, 0)
    win.Unlock(0)
comm.bcast(None, root=1)
seen = mem[0]
win.Free()

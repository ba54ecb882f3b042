# ranks: 3, expect: clean
"""Flush_local frees the origin buffer."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    win.Lock_all()
    win.Put(value, 1)
    win.Flush_local(1)
    value += 1
    win.Unlock_all()
win.Free()

# ranks: 2, expect: rma-race
"""The flag is set in an earlier epoch than the data."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 1:
    for slot in (0, 1):
        win.Lock(0)
        win.Put(value, 0, target=slot)  # <-
        win.Unlock(0)
else:
    flag = 0
    while not flag:
        win.Lock(0, MPI.LOCK_SHARED)
        flag = mem[0]
        win.Unlock(0)
    seen = mem[1]  # <-
win.Free()

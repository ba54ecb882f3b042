# ranks: 2, expect: rma-race
"""A scan does not make rank 0 wait for rank 1."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 1:
    win.Lock(1 - rank)
    win.Put(value, 1 - rank)  # <-
    win.Unlock(1 - rank)
comm.Scan(value, np.empty(1))
seen = mem[0]  # <-
win.Free()

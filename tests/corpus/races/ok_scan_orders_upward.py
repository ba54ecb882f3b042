# ranks: 2, expect: clean
"""A scan makes rank 1 wait for rank 0."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    win.Lock(1 - rank)
    win.Put(value, 1 - rank)
    win.Unlock(1 - rank)
comm.Scan(value, np.empty(1))
seen = mem[0]
win.Free()

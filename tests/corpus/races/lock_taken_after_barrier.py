# ranks: 2, expect: rma-race
"""Either rank may get the lock first."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
comm.Barrier()
if rank == 1:
    win.Lock(0)
    win.Put(value, 0)  # <-
    win.Unlock(0)
else:
    win.Lock(0)
    win.Unlock(0)
    seen = mem[0]  # <-
win.Free()

# ranks: 2, expect: clean
"""The writer has the lock before the barrier, so the reader gets it second."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 1:
    win.Lock(0)
    win.Put(value, 0, target=1)
    win.Flush(0)
comm.Barrier()
if rank == 1:
    win.Put(value, 0)
    win.Unlock(0)
else:
    win.Lock(0)
    win.Unlock(0)
    seen = mem[0]
win.Free()

# ranks: 2, expect: rma-race
"""A finished Rput need not have reached its target."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Lock_all()
if rank == 0:
    win.Rput(value, 1).Wait()  # <-
    value[0] = 2.0
comm.Barrier()
win.Sync()
seen = mem[0]  # <-
win.Unlock_all()
win.Free()

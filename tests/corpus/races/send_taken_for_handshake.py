# ranks: 2, expect: rma-race
"""A standard send may return before its receive is posted."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    mem[0] = 5.0  # <-
    comm.recv(source=1)
else:
    comm.send(None, 0)
    win.Lock(0)
    win.Get(value, 0)  # <-
    win.Unlock(0)
win.Free()

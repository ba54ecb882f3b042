# ranks: 2, expect: clean
"""Exclusive locks keep the owner's store and the Put apart."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    win.Lock(0)
    mem[0] = 2.0
    win.Unlock(0)
else:
    time.sleep(0.01)
    win.Lock(0)
    win.Put(value, 0)
    win.Unlock(0)
win.Free()

# ranks: 2, expect: rma-race
"""Waiting for one Rget does not complete another."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
other = np.zeros(1)
if rank == 0:
    win.Lock(1)
    first = win.Rget(value, 1, target=0)
    second = win.Rget(other, 1, target=1)  # <-
    first.Wait()
    total = value + other  # <-
    second.Wait()
    win.Unlock(1)
win.Free()

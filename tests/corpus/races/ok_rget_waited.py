# ranks: 2, expect: clean
"""A finished Rget has read its target, and filled its buffer."""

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
    second = win.Rget(other, 1, target=1)
    first.Wait()
    win.Put(value, 1, target=0)
    second.Wait()
    win.Unlock(1)
win.Free()

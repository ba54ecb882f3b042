# ranks: 2, expect: clean
"""A completed non-blocking barrier orders like any other."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
mem[:] = rank
request = comm.Ibarrier()
request.Wait()
win.Lock(1 - rank, MPI.LOCK_SHARED)
win.Get(value, 1 - rank)
win.Unlock(1 - rank)
win.Free()

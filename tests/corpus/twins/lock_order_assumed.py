# ranks: 3, expect: order-dependent
"""The slower rank is expected to write last."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
memory, mine = np.zeros(1), np.full(1, float(rank))
win = MPI.Win.Create(memory, comm=comm)
if rank:
    time.sleep(0.1 * rank)
    win.Lock(0)  # <-
    win.Put(mine, 0)
    win.Unlock(0)
win.Free()
assert rank or memory[0] == 2  # <-

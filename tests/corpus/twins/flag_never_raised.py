# ranks: 2, expect: deadlock
"""The loop fetches a flag that nobody sets."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
memory, flag = np.zeros(1, "i"), np.zeros(1, "i")
win = MPI.Win.Create(memory, comm=comm)
while rank == 1 and not flag[0]:
    win.Lock(0, MPI.LOCK_SHARED)  # <-
    win.Get(flag, 0)  # <-
    win.Unlock(0)  # <-
win.Free()

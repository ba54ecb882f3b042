# ranks: 2, expect: clean
"""A rank watches a flag through a window, and its owner stores to it an hour later."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
flag, seen = np.zeros(1, "i"), np.zeros(1, "i")
win = MPI.Win.Create(flag, comm=comm)
if comm.rank == 0:
    time.sleep(3600)
    win.Lock(0)
    flag[0] = 1
    win.Unlock(0)
while not seen[0]:
    win.Lock(0)
    win.Get(seen, 0)
    win.Flush(0)
    win.Unlock(0)
win.Free()

# ranks: 2, expect: clean
"""Pending fetches may share their origin."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
got = np.zeros(2, "i")
win.Fence()
for slot in range(2):
    win.Fetch_and_op(value, got[slot : slot + 1], 0, slot)
win.Fence()
win.Free()

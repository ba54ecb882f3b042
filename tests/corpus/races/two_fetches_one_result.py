# ranks: 2, expect: rma-race
"""Two pending fetches share a result buffer."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
got = np.zeros(2, "i")
win.Fence()
for slot in range(2):
    win.Fetch_and_op(value, got[:1], 0, slot)  # <-
win.Fence()
win.Free()

# ranks: 2, expect: clean
"""The exclusive epoch that sets the flag has ended when a reader sees it."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 1:
    win.Lock(0)
    win.Put(value, 0, target=1)
    win.Accumulate(value, 0, target=0)
    win.Unlock(0)
else:
    flag = np.zeros(1, "i")
    while not flag[0]:
        win.Lock(0, MPI.LOCK_SHARED)
        win.Fetch_and_op(value, flag, 0, 0, MPI.NO_OP)
        win.Unlock(0)
    assert mem[1] == 1
win.Free()

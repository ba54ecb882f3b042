# ranks: 2, expect: clean
"""A flushed Put comes before whoever fetches the flag."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Lock_all()
if rank == 1:
    win.Put(value, 0, target=1)
    win.Flush(0)
    win.Accumulate(value, 0, target=0, op=MPI.REPLACE)
else:
    flag = np.zeros(1, "i")
    while not flag[0]:
        win.Fetch_and_op(value, flag, 0, 0, MPI.NO_OP)
        win.Flush_local(0)
    win.Sync()
    seen = mem[1]
win.Unlock_all()
win.Free()

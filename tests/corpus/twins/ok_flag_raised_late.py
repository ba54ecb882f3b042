# ranks: 2, expect: clean
"""The loop fetches a flag that is set after a long sleep."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
memory, flag, one = np.zeros(1, "i"), np.zeros(1, "i"), np.ones(1, "i")
win = MPI.Win.Create(memory, comm=comm)
win.Lock_all()
if rank == 0:
    time.sleep(2)
    win.Accumulate(one, 0, op=MPI.REPLACE)
while rank == 1 and not flag[0]:
    win.Fetch_and_op(one, flag, 0, op=MPI.NO_OP)
    win.Flush(0)
win.Unlock_all()
win.Free()

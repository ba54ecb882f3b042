# ranks: 2, expect: clean
"""A loop with Sync may wait for a flag in shared memory."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
win = MPI.Win.Allocate_shared(32 if rank == 0 else 0, 8, comm=comm)
shared = np.ndarray(4, "d", win.Shared_query(0)[0])
win.Lock_all()
if rank == 0:
    shared[1] = 7.0
    win.Sync()
    shared[0] = 1.0
    win.Sync()
else:
    while shared[0] == 0:
        win.Sync()
    win.Sync()
    seen = shared[1]
win.Unlock_all()
win.Free()

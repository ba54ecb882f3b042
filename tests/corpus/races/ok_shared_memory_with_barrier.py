# ranks: 3, expect: clean
"""A barrier separates the stores from the loads."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
win = MPI.Win.Allocate_shared(32 if rank == 0 else 0, 8, comm=comm)
shared = np.ndarray(4, "d", win.Shared_query(0)[0])
win.Lock_all()
shared[rank] = rank
win.Sync()
comm.Barrier()
win.Sync()
total = shared.sum()
win.Unlock_all()
win.Free()

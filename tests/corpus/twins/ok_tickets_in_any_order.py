# ranks: 3, expect: clean
"""Every order of the atomic additions deals out the same tickets."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
memory, one, ticket = np.zeros(1, "i"), np.ones(1, "i"), np.zeros(1, "i")
win = MPI.Win.Create(memory, comm=comm)
win.Lock(0, MPI.LOCK_SHARED)
win.Fetch_and_op(one, ticket, 0)
win.Unlock(0)
assert sorted(comm.allgather(ticket[0])) == [0, 1, 2]
win.Free()

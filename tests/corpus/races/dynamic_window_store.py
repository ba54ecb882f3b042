# ranks: 2, expect: rma-race
"""The owner writes attached memory during a Put."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
first, second, value = np.zeros(2), np.zeros(2), np.ones(1)
win = MPI.Win.Create_dynamic(comm=comm)
win.Attach(first)
win.Attach(second)
address = comm.allgather(MPI.Get_address(first))[1 - rank]
win.Fence()
win.Put(value, 1 - rank, target=address)  # <-
np.copyto(first, 2.0)  # <-
win.Fence()
win.Detach(first)
win.Detach(second)
win.Free()

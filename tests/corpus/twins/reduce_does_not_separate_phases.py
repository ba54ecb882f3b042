# ranks: 4, expect: order-dependent
"""A rank other than the root can leave a reduction before the rest have entered it."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 1:
    assert comm.recv() == "before"  # <-
elif rank == 3:
    comm.send("before", 1)
if rank == 3:
    comm.recv(source=1)
elif rank == 1:
    comm.send("heard", 3)
comm.Reduce(np.ones(1), np.empty(1))
if rank == 2:
    comm.send("after", 1)
elif rank == 1:
    comm.recv()

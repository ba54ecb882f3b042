# ranks: 2, expect: collective-mismatch
"""A non-blocking collective does not match a blocking one."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mine, total = np.ones(1), np.empty(1)
if rank == 0:
    comm.Iallreduce(mine, total).Wait()  # <-
else:
    comm.Allreduce(mine, total)  # <-

# ranks: 2, expect: type-mismatch
"""The message is too long as well, but that follows from the types."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.Sendrecv_replace(np.ones(4), 1, source=1)  # <-
else:
    comm.Sendrecv_replace(np.ones(4, "f"), 0, source=0)  # <-

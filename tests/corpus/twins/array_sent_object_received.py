# ranks: 2, expect: type-mismatch
"""An upper-case Send meets a lower-case recv."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.Send(np.ones(4), 1)  # <-
else:
    comm.recv(source=0)  # <-

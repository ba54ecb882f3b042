# ranks: 2, expect: invalid-argument
"""Only a sleep stands between the ready send and its receive."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.ones(1)
if rank == 0:
    time.sleep(0.1)
    comm.Rsend(data, 1)  # <-
else:
    time.sleep(0.2)
    comm.Recv(data, 0)

# ranks: 2, expect: buffer-race
"""Only the contents show a write that a library makes."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros((2, 2))
request = comm.Isend(data, 1 - rank)  # <-
np.fill_diagonal(data, 1.0)
comm.Recv(np.empty(4), 1 - rank)
request.Wait()

# ranks: 2, expect: invalid-argument
"""The two halves of one call share memory."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.ones(4)
comm.Sendrecv(data[:3], 1 - rank, recvbuf=data[1:], source=1 - rank)  # <-

# ranks: 3, expect: clean
"""The counts differ, and agree pair by pair."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
sent = np.ones(sum(range(1, 4)))
received = np.empty(3 * (rank + 1))
comm.Alltoallv([sent, [1, 2, 3]], [received, [rank + 1] * 3])

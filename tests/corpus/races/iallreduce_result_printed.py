# ranks: 3, expect: buffer-race
"""The result of a non-blocking reduction is formatted before the wait."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mine, total = np.ones(2), np.zeros(2)
request = comm.Iallreduce(mine, total)  # <-
text = f"total {total}"  # <-
request.Wait()

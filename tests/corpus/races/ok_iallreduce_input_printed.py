# ranks: 3, expect: clean
"""The input of a non-blocking reduction may be read, and its result measured."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mine, total = np.ones(2), np.zeros(2)
request = comm.Iallreduce(mine, total)
text = f"{mine} into {total.shape} {total.dtype} {len(total)} {np.zeros_like(total)}"
request.Wait()

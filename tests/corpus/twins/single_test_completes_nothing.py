# ranks: 2, expect: leak
"""One Test after a barrier is taken for a Wait."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(1)
request = comm.Isend(data, 1) if rank == 0 else comm.Irecv(data, 0)  # <-
comm.Barrier()
request.Test()

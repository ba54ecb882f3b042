# ranks: 2, expect: clean
"""The barrier shows that the receive has been posted."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.ones(1)
request = comm.Irecv(data, 0) if rank == 1 else MPI.REQUEST_NULL
comm.Barrier()
if rank == 0:
    comm.Rsend(data, 1)
request.Wait()

# ranks: 3, expect: buffer-race
"""A buffer is sent on before its receive is complete."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(2)
if rank == 0:
    comm.Send(data, 1)
elif rank == 1:
    request = comm.Irecv(data, 0)  # <-
    comm.Send(data, 2)  # <-
    request.Wait()
else:
    comm.Recv(data, 1)

# ranks: 3, expect: order-dependent
"""The buffer fits the probed message, but the receive may take the other."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    status = MPI.Status()
    for _ in range(2):
        comm.Probe(MPI.ANY_SOURCE, status=status)  # <-
        comm.Recv(np.empty(status.Get_count(MPI.DOUBLE)), MPI.ANY_SOURCE)  # <-
else:
    comm.Send(np.ones(4 * rank), 0)

# ranks: 4, expect: clean
"""The receive names the source that the probe found."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    status = MPI.Status()
    for _ in range(3):
        comm.Probe(MPI.ANY_SOURCE, status=status)
        comm.Recv(np.empty(status.Get_count(MPI.DOUBLE)), status.source)
else:
    comm.Send(np.ones(4 * rank), 0)

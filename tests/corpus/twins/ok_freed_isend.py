# ranks: 2, expect: clean
"""A freed send request is no leak, and the reply shows that its message has gone."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    data = np.ones(2)
    comm.Isend(data, 1).Free()
    comm.recv(source=1)
else:
    comm.Recv(np.empty(2), 0)
    comm.send("thanks", 0)

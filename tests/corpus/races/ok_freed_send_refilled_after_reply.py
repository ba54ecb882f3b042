# ranks: 2, expect: clean
"""The reply shows that the freed send is over."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(2)
if rank == 0:
    comm.Isend(data, 1).Free()
    comm.recv(source=1)
    data[0] = 1.0
else:
    comm.Recv(data, 0)
    comm.send("got it", 0)

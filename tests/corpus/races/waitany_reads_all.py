# ranks: 3, expect: buffer-race
"""After Waitany only one of the rows has arrived."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    rows = np.zeros((2, 3))
    requests = [comm.Irecv(row, 1 + index) for index, row in enumerate(rows)]  # <-
    for _ in requests:
        index = MPI.Request.Waitany(requests)
        print(index, np.sum(rows))  # <-
else:
    comm.Send(np.ones(3), 0)

# ranks: 3, expect: clean
"""Both persistent requests are started before either is waited for."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mine, theirs = np.full(2, float(rank)), np.empty(2)
requests = [
    comm.Send_init(mine, (rank + 1) % comm.size),
    comm.Recv_init(theirs, (rank - 1) % comm.size),
]
for _ in range(3):
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests)
for request in requests:
    request.Free()

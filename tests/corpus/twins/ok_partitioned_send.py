# ranks: 2, expect: clean
"""A partitioned send is started twice and freed."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.ones(4)
request = comm.Psend_init(data, 2, 1) if rank == 0 else comm.Precv_init(data, 2, 0, 0)
for _ in range(2):
    request.Start()
    if rank == 0:
        request.Pready_range(0, 1)
    request.Wait()
request.Free()

# ranks: 2, expect: clean
"""A partition that has arrived may be read."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(4)
request = comm.Psend_init(data, 2, 1) if rank == 0 else comm.Precv_init(data, 2, 0, 0)
request.Start()
if rank == 0:
    request.Pready_range(0, 1)
else:
    while not request.Parrived(0):
        pass
    print(data[:2].sum())
request.Wait()
data[:] = 0.0
request.Free()

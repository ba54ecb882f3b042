# ranks: 2, expect: clean
"""A partition may be written until its own Pready."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(4)
request = comm.Psend_init(data, 2, 1) if rank == 0 else comm.Precv_init(data, 2, 0, 0)
request.Start()
if rank == 0:
    request.Pready(0)
    data[2:] = 1.0
    request.Pready(1)
request.Wait()
data[:] = 0.0
request.Free()

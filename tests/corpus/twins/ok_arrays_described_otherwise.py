# ranks: 2, expect: clean
"""Any array is bytes, a complex number is two reals, and LONG_LONG is INT64_T."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
comm.Bcast([np.ones(2), MPI.BYTE])
comm.Allreduce(MPI.IN_PLACE, [np.ones(2, complex), MPI.DOUBLE])
if rank == 0:
    comm.Send([np.arange(2, dtype=np.int64), MPI.INT64_T], 1)
else:
    comm.Recv(np.empty(2, np.longlong), 0)

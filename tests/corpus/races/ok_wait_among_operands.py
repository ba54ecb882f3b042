# ranks: 2, expect: clean
"""An operation happens after all its operands, the wait among them."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(2)
request = comm.Irecv(data, 1 - rank)
comm.Send(np.ones(2), 1 - rank)
print(data, request.Wait())

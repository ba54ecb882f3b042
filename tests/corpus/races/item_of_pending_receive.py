# ranks: 2, expect: buffer-race
"""item reads an element that is being received."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros((2, 2))
request = comm.Irecv(data[1], 1 - rank)  # <-
comm.Send(data[0], 1 - rank)
last = data.item(3)  # <-
request.Wait()

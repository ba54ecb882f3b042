# ranks: 2, expect: buffer-race
"""An array in a list is updated in place."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
faces, got = [np.ones(3), np.ones(3)], np.empty(3)
requests = [comm.Isend(faces[0], 1 - rank), comm.Irecv(got, 1 - rank)]  # <-
faces[0] *= 1.0  # <-
faces[1] *= 2.0
MPI.Request.Waitall(requests)

# ranks: 2, expect: clean
"""Storing a pending buffer in a list, or replacing one there, touches no data."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
faces, got = [np.ones(3), np.ones(3)], np.empty(3)
requests = [comm.Isend(faces[0], 1 - rank), comm.Irecv(got, 1 - rank)]
faces[0] = got
faces[1] *= 2.0
MPI.Request.Waitall(requests)

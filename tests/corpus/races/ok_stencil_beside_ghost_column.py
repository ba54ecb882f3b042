# ranks: 2, expect: clean
"""The stencil's rows interleave with the ghost column, and share no byte with it."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
grid = np.zeros((6, 6))
column = MPI.DOUBLE.Create_vector(6, 1, 6).Commit()
flat = grid.reshape(-1)
ghost = comm.Irecv([flat, 1, column], 1 - rank)
edge = comm.Isend([flat[4:], 1, column], 1 - rank)
grid[:, 2:4] = 0.5 * (grid[:, 1:3] + grid[:, 3:5])
MPI.Request.Waitall([ghost, edge])
column.Free()

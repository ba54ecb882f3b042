# ranks: 2, expect: clean
"""Two columns of one array interleave, and do not overlap."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
grid = np.ones(9)
column = MPI.DOUBLE.Create_vector(3, 1, 3).Commit()
comm.Sendrecv([grid, 1, column], 1 - rank, recvbuf=[grid[1:], 1, column], source=1 - rank)
column.Free()

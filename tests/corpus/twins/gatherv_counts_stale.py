# ranks: 3, expect: collective-mismatch
"""The root expects two values from each rank, and the last sends three."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
whole = np.empty(7) if rank == 0 else None
comm.Gatherv(np.ones(3 if rank == 2 else 2), [whole, [2, 2, 2]] if rank == 0 else None)  # <-

"""The generator inside compiled functions. Requires: numba"""

import numba
import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank


@numba.njit
def seed(number):
    np.random.seed(number)


@numba.njit
def draw():
    return np.random.random()


seed(rank)
comm.Barrier()
print(rank, draw())

"""Reductions, and a NumPy file written with MPI-IO. Requires: numpi==0.18.1"""

import numpy as np
from NuMPI import MPI
from NuMPI.IO import load_npy, save_npy
from NuMPI.Tools import Reduction

comm = MPI.COMM_WORLD
mine = np.arange(12.0).reshape(3, 4) + 100 * comm.rank
save_npy("field.npy", mine, (3 * comm.rank, 0), (3 * comm.size, 4), comm=comm)
comm.Barrier()
column = load_npy("field.npy", (0, comm.rank % 4), (3 * comm.size, 1), comm=comm)
print(comm.rank, Reduction(comm).sum(mine), np.load("field.npy").sum(), column.ravel().tolist())

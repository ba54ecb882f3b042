"""Distributed linear operators, and a solver. Requires: pylops-mpi==0.8.0"""

import numpy as np
import pylops
import pylops_mpi
from mpi4py import MPI

rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
block = np.random.default_rng(rank).random((6, 6)) + 3 * np.eye(6)
operator = pylops_mpi.MPIBlockDiag([pylops.MatrixMult(block)])
x = pylops_mpi.DistributedArray.to_dist(np.arange(6.0 * size) ** 2)
solution = pylops_mpi.cgls(operator, operator @ x, x0=0 * x, niter=8, tol=0)[0]
slope = pylops_mpi.MPIFirstDerivative(6 * size) @ x
print(rank, solution.local_array.round(7), slope.local_array, f"{x.norm():.8f}")

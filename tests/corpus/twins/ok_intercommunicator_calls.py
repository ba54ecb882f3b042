# ranks: 4, expect: clean
"""Rooted calls and messages cross an intercommunicator."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
half = comm.Split(rank % 2)
bridge = half.Create_intercomm(0, comm, 1 - rank % 2)
root = 0 if rank % 2 else MPI.ROOT if rank == 0 else MPI.PROC_NULL
bridge.bcast("hello", root)
bridge.Reduce(np.ones(1), np.empty(1), root=root)
assert bridge.sendrecv(rank, half.rank) == rank ^ 1
bridge.Merge().Barrier()

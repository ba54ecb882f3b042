# ranks: 4, expect: invalid-argument
"""The root is given as a rank of the world, which the second row does not have."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
row = comm.Split(rank // 2)
row.reduce(rank, root=rank // 2 * 2)  # <-

# ranks: 3, expect: collective-mismatch
"""The broadcast is inside the root's branch."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.bcast("settings")  # <-

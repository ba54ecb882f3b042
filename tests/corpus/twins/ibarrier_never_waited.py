# ranks: 2, expect: leak
"""A non-blocking collective needs completing like any request."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
comm.Ibarrier()  # <-
comm.allreduce(1)

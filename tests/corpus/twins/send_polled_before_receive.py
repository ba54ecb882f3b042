# ranks: 2, expect: unsafe-buffering
"""Polling a send to its end is a blocking send."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
request = comm.isend(rank, 1 - rank)
while not request.Test():  # <-
    pass
comm.recv(source=1 - rank)

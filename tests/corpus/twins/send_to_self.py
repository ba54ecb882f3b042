# ranks: 1, expect: unsafe-buffering
"""A rank sends to itself before it receives."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
comm.send("note", rank)  # <-
comm.recv(source=rank)

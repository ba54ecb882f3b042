# ranks: 1, expect: clean
"""The send to itself is non-blocking."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
request = comm.isend("note", rank)
comm.recv(source=rank)
request.wait()

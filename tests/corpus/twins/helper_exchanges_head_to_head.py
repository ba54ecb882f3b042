# ranks: 2, expect: unsafe-buffering
"""The fault is in a helper module."""

from helpers.exchange import send_then_receive
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
send_then_receive(comm, rank, 1 - rank)

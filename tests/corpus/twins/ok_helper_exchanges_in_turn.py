# ranks: 2, expect: clean
"""The helper lets the lower rank send first."""

from helpers.exchange import take_turns
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
assert take_turns(comm, rank, 1 - rank) == 1 - rank

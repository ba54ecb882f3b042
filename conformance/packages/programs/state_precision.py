"""Working precision, kept in properties and contexts. Requires: mpmath"""

import decimal

import mpmath
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
mpmath.mp.dps = 10 + rank
decimal.getcontext().prec = 5 + rank
comm.Barrier()
print(rank, +mpmath.pi, decimal.Decimal(1) / 7)

# ranks: 2, expect: clean
"""Assigning a new array to the attribute leaves the old one alone."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
class Field:
    def __init__(self):
        self.values = np.ones(3)

    def advance(self):
        self.values = self.values + 1.0


field = Field()
request = comm.Isend(field.values, 1 - rank)
field.advance()
comm.Recv(np.empty(3), 1 - rank)
request.Wait()

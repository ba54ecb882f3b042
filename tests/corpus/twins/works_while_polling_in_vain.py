# ranks: 2, expect: deadlock
"""Both ranks keep busy until a message that neither sends."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
request, turns = comm.irecv(source=1 - rank), 0
while not request.test()[0]:  # <-
    turns += 1

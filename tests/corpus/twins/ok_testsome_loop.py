# ranks: 3, expect: clean
"""Testsome is repeated until no request is left."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    requests, total = [comm.irecv(source=source) for source in (1, 2)], 0
    while any(requests):
        total += sum(MPI.Request.testsome(requests)[1])
    assert total == 3
else:
    comm.send(rank, 0)

# ranks: 3, expect: leak
"""Only the first of two receives is completed."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    requests = [comm.irecv(source=source) for source in (1, 2)]  # <-
    MPI.Request.waitany(requests)
else:
    comm.send(rank, 0)

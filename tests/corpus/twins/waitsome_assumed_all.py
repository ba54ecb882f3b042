# ranks: 3, expect: order-dependent
"""Waitsome may report just one of the requests that are over."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    requests = [comm.irecv(source=source) for source in (1, 2)]
    comm.Barrier()
    _, values = MPI.Request.waitsome(requests)  # <-
    MPI.Request.waitall(requests)
    assert len(values) == 2  # <-
else:
    comm.ssend(rank, 0)
    comm.Barrier()

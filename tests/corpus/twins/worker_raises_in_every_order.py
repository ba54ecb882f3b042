# ranks: 3, expect: exception
"""One job is bad, whoever gets it."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    status = MPI.Status()
    for job in [1, 0, None, None]:
        comm.recv(status=status)
        comm.send(job, status.source)
else:
    while (job := comm.sendrecv(None, 0, source=0)) is not None:
        share = 1 / job  # <-

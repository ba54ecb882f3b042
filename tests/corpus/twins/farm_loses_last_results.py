# ranks: 3, expect: unmatched-message
"""The master stops listening when it has dealt the last job."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    status = MPI.Status()
    for job in [1, 2, None, None]:
        comm.recv(tag=0, status=status)
        comm.send(job, status.source)
else:
    job = 0
    while job is not None:
        comm.send(job, 0)
        job = comm.recv(source=0)
    comm.send("goodbye", 0, tag=1)  # <-

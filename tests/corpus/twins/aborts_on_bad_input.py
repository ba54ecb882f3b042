# ranks: 3, expect: exception
"""One rank ends the job."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 1:
    comm.Abort(3)  # <-
comm.Barrier()

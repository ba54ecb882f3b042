# ranks: 2, expect: deadlock
"""The ranks take two communicators in opposite orders."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
twin = comm.Dup()
for each in (comm, twin) if rank == 0 else (twin, comm):
    each.Barrier()  # <-

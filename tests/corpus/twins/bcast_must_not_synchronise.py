# ranks: 2, expect: unsafe-buffering
"""The root has to leave the broadcast before the other rank can enter it."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.bcast("settings")  # <-
    comm.ssend("go", 1)
else:
    comm.recv(source=0)
    comm.bcast(None)

# ranks: 2, expect: unmatched-message
"""A matched probe reserves the message, and nothing receives it."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.send("lost", 1)  # <-
else:
    comm.mprobe(source=0)

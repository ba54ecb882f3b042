# ranks: 4, expect: deadlock
"""The message goes out on the row, and is expected on the world."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
row = comm.Split(rank // 2)
if rank == 0:
    row.send("hello", 1)
elif rank == 1:
    comm.recv(source=0)  # <-

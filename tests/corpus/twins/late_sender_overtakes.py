# ranks: 4, expect: order-dependent
"""Rank 1's message exists only after another wildcard has matched, and can still come first."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    first = comm.recv()  # <-
    comm.recv()
    assert first == "direct"  # <-
elif rank == 1:
    comm.send(comm.recv(), 0)
elif rank == 2:
    comm.send("direct", 0)
else:
    comm.send("relayed", 1)

# ranks: 2, expect: clean
"""The older wildcard takes the older message, whichever is waited for first."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    anyone, named = comm.irecv(), comm.irecv(source=1)
    assert (named.wait(), anyone.wait()) == ("second", "first")
else:
    comm.send("first", 0)
    comm.send("second", 0)

# ranks: 2, expect: clean
"""The lower-case irecv is given room for a large pickle."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.send(bytes(100_000), 1)
else:
    assert len(comm.irecv(bytearray(200_000), source=0).wait()) == 100_000

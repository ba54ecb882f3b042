# ranks: 3, expect: clean
"""Synchronous sends and a non-blocking barrier tell when no more messages can come."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
sends = [comm.issend(rank, dest) for dest in range(rank)]
barrier, heard = None, []
while barrier is None or not barrier.Test():
    if (message := comm.improbe()) is not None:
        heard.append(message.recv())
    if barrier is None and MPI.Request.Testall(sends):
        barrier = comm.Ibarrier()
assert sorted(heard) == list(range(rank + 1, comm.size))

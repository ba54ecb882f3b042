# ranks: 3, expect: clean
"""Each phase has a communicator of its own, so its wildcard has one sender."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
phases = [comm.Dup(), comm.Dup()]
if rank == 0:
    assert [phase.recv() for phase in phases] == [1, 2]
else:
    phases[rank - 1].send(rank, 0)

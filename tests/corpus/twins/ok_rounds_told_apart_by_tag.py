# ranks: 3, expect: clean
"""Each round has its own tag."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
for step in range(2):
    if rank == 0:
        assert [comm.recv(tag=step) for _ in range(2)] == [step, step]
    else:
        comm.send(step, 0, tag=step)

# ranks: 3, expect: order-dependent
"""With buffering, a quick rank's second message can be counted in the first round."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
for step in range(2):
    if rank == 0:
        steps = [comm.recv() for _ in range(2)]  # <-
        assert steps == [step, step]  # <-
    else:
        comm.send(step, 0)

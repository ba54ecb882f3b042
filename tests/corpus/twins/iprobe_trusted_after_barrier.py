# ranks: 2, expect: order-dependent
"""A barrier does not make a message visible to the very next probe."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    request = comm.isend("news", 1)
    comm.Barrier()
    request.wait()
else:
    comm.Barrier()
    assert comm.iprobe(source=0)  # <-
    comm.recv(source=0)

# ranks: 2, expect: clean
"""What a probe has seen stays there."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.send("news", 1)
else:
    comm.probe(source=0)
    assert comm.iprobe(source=0)
    comm.recv(source=0)

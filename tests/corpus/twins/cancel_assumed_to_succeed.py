# ranks: 2, expect: order-dependent
"""If the message comes before Cancel, the second receive waits for ever."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
if comm.rank == 0:
    request = comm.irecv(source=1)
    request.Cancel()
    request.wait()
    comm.recv(source=1)  # <-
else:
    comm.send("late", 0)

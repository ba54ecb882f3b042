# ranks: 3, expect: order-dependent
"""The request of the quicker rank is expected first."""

import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    requests = [comm.irecv(source=source) for source in (1, 2)]
    index, _ = MPI.Request.waitany(requests)  # <-
    requests[1].wait()
    assert index == 0  # <-
else:
    time.sleep(0.1 * rank)
    comm.send(rank, 0)

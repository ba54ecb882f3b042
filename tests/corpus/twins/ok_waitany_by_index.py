# ranks: 4, expect: clean
"""Results are filed by index, so their order does not matter."""

import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    requests = [comm.irecv(source=source) for source in (1, 2, 3)]
    results = dict(MPI.Request.waitany(requests) for _ in requests)
    assert results == {0: 1, 1: 2, 2: 3}
else:
    time.sleep(0.1 * rank)
    comm.send(rank, 0)

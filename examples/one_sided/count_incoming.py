"""Learn how many messages to expect, when only the senders know where they are going.

    dryrank run -n 64 examples/one_sided/count_incoming.py

Between two fences each rank adds 1 to a counter at every rank that it will send to. That takes
one transfer a message, where an Alltoall of the counts takes one for every pair of ranks.
"""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
generator = np.random.default_rng(comm.rank)
destinations = generator.integers(comm.size, size=generator.integers(1, 6)).tolist()

expected, one = np.zeros(1, np.int64), np.ones(1, np.int64)
win = MPI.Win.Create(expected, expected.itemsize, comm=comm)
win.Fence(MPI.MODE_NOPRECEDE)
for destination in destinations:
    win.Accumulate(one, destination, op=MPI.SUM)
win.Fence(MPI.MODE_NOSUCCEED)
win.Free()

sends = [comm.isend(comm.rank, destination) for destination in destinations]
senders = [comm.recv() for _ in range(expected[0])]
MPI.Request.waitall(sends)

sent, received = comm.reduce(len(sends)), comm.reduce(len(senders))
busiest = comm.reduce(len(senders), MPI.MAX)
if comm.rank == 0:
    print(f"{sent} messages sent and {received} received, at most {busiest} by one rank")

# ranks: 3, expect: clean
"""A thread receives while the main one sends, and is joined with a timeout."""

import threading

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
heard = []
listener = threading.Thread(target=lambda: heard.extend(comm.recv() for _ in range(2)))
listener.start()
for step in (1, 2):
    comm.send(rank, (rank + step) % 3)
listener.join(timeout=5)
assert sorted([*heard, rank]) == [0, 1, 2]

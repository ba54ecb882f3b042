# ranks: 2, expect: clean
"""The loop that waits for a flag leaves Sync and the load to a function."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
win = MPI.Win.Allocate_shared(0 if comm.rank else 16, comm=comm)
cells = np.frombuffer(win.Shared_query(0)[0], "i8")


def is_ready():
    win.Sync()
    return cells[0] == 1


win.Lock_all()
if comm.rank == 0:
    cells[1] = 5
    win.Sync()
    cells[0] = 1
while not is_ready():
    pass
assert cells[1] == 5
win.Unlock_all()
win.Free()

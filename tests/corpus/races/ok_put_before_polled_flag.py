# ranks: 2, expect: clean
"""The owner polls a flag that is put after the flushed data, and then clears it."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
win.Lock_all()
if rank == 1:
    for slot in (1, 0):
        win.Put(value, 0, target=slot)
        win.Flush(0)
else:
    while True:
        win.Sync()
        if mem[0]:
            break
    mem[0] = 0.0
    seen = mem.flat[1]
win.Unlock_all()
win.Free()

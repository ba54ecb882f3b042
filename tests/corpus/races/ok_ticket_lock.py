# ranks: 3, expect: clean
"""A ticket lock made of fetches guards a plain counter."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "i"), np.ones(1, "i")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
ticket, serving, count = (np.full(1, -1, "i") for _ in range(3))
win.Lock_all()
for _ in range(2):
    win.Fetch_and_op(value, ticket, 0, 0)
    win.Flush(0)
    while serving[0] != ticket[0]:
        win.Fetch_and_op(value, serving, 0, 1, MPI.NO_OP)
        win.Flush(0)
    win.Get(count, 0, target=2)
    win.Flush(0)
    count += 1
    win.Put(count, 0, target=2)
    win.Flush(0)
    win.Accumulate(value, 0, target=1)
    win.Flush(0)
win.Unlock_all()
comm.Barrier()
assert rank or mem[2] == 6
win.Free()

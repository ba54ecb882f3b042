# ranks: 2, expect: clean
"""The owner's store comes before its Post."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
peer = comm.Get_group().Incl([1 - rank])
if rank == 0:
    mem[0] = 3.0
    win.Post(peer)
    while not win.Test():
        pass
    mem[0] = 4.0
else:
    win.Start(peer)
    win.Get(value, 0)
    win.Complete()
    seen = value[0]
win.Free()

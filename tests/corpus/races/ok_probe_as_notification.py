# ranks: 2, expect: clean
"""A probe that finds a message comes after its send."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    win.Lock(1)
    win.Put(value, 1)
    win.Unlock(1)
    comm.send(None, 1)
else:
    comm.Probe(0)
    seen = mem.tolist()
    comm.recv(source=0)
win.Free()

# ranks: 2, expect: rma-race
"""Complete does not end a Put at its target; Wait does."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
peer = comm.Get_group().Incl([1 - rank])
if rank == 0:
    win.Post(peer)
    comm.recv(source=1)
    seen = mem[0]  # <-
    win.Wait()
else:
    win.Start(peer)
    win.Put(value, 0)  # <-
    win.Complete()
    comm.send(None, 0)
win.Free()

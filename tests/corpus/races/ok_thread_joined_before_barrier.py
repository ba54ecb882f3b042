# ranks: 2, expect: clean
"""The join puts the thread's store before the barrier."""

import threading

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
if rank == 0:
    thread = threading.Thread(target=lambda: mem.fill(2.0))
    thread.start()
    thread.join()
    comm.Barrier()
else:
    comm.Barrier()
    win.Lock(0)
    win.Get(value, 0)
    win.Unlock(0)
win.Free()

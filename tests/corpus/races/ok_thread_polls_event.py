# ranks: 2, expect: clean
"""A thread that sees an event set comes after whoever set it."""

import threading
import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
stored = threading.Event()


def store():
    mem[0] = 2.0
    stored.set()


thread = threading.Thread(target=store)
thread.start()
while not stored.is_set():
    time.sleep(0.001)
comm.Barrier()
win.Lock(1 - rank, MPI.LOCK_SHARED)
win.Get(value, 1 - rank)
win.Unlock(1 - rank)
thread.join()
win.Free()

# ranks: 2, expect: rma-race
"""A thread reads a Get's buffer with only a sleep to order it after the Unlock."""

import threading
import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
mem, value = np.zeros(4, "d"), np.ones(1, "d")
win = MPI.Win.Create(mem, mem.itemsize, comm=comm)
fetched = threading.Event()


def consume():
    time.sleep(0.1)
    print(value[0])  # <-


thread = threading.Thread(target=consume)
thread.start()
win.Lock(1 - rank, MPI.LOCK_SHARED)
win.Get(value, 1 - rank)  # <-
win.Unlock(1 - rank)
fetched.set()
thread.join()
win.Free()

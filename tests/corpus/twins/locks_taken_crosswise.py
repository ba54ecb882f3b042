# ranks: 2, expect: order-dependent
"""Each rank locks its own window and then the other's."""

import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
win = MPI.Win.Allocate(8, comm=comm)
time.sleep(0.1 * rank)
win.Lock(rank)  # <-
win.Lock(1 - rank)  # <-
win.Unlock(1 - rank)
win.Unlock(rank)
win.Free()

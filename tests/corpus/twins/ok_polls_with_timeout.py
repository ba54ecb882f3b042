# ranks: 2, expect: clean
"""The loop gives up by the clock, and cancels its receive."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
request, deadline = comm.Irecv(np.empty(1), 1 - rank), time.time() + 2
while not request.Test() and time.time() < deadline:
    time.sleep(0.1)
request.Cancel()
request.Wait()

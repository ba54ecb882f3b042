# ranks: 2, expect: buffer-race
"""Neither a barrier nor a sleep completes a receive."""

import time

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
data = np.zeros(1)
if rank == 0:
    request = comm.Irecv(data, 1)  # <-
else:
    comm.Send(data, 0)
comm.Barrier()
time.sleep(0.01)
if rank == 0:
    if data:  # <-
        print("set")
    request.Wait()

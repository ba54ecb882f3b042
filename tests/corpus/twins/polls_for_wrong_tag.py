# ranks: 2, expect: deadlock
"""The loop probes for a tag that is never sent."""

import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.send("stop", 1, tag=3)
else:
    while not comm.iprobe(source=0, tag=4):  # <-
        time.sleep(0.01)

"""The time zone, which the C library keeps."""

import os
import time

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
os.environ["TZ"] = f"ABC{rank}"
time.tzset()
comm.Barrier()
print(rank, time.timezone, time.localtime(86400).tm_hour)

"""Finalizers and exit handlers of ranks that end at different times."""

import atexit
import os
import tempfile
import time
import weakref

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
scratch = tempfile.TemporaryDirectory()
weakref.finalize(scratch, print, rank, "finalized")
atexit.register(lambda: print(rank, comm.allreduce(1), os.path.isdir(scratch.name)))
time.sleep(0.05 * rank)

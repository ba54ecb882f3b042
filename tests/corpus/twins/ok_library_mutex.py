# ranks: 3, expect: clean
"""mpi4py's own mutex, which polls with plain loads, guards a counter in shared memory."""

import numpy as np
from mpi4py import MPI
from mpi4py.util.sync import Mutex

comm = MPI.COMM_WORLD
win = MPI.Win.Allocate_shared(0 if comm.rank else 8, comm=comm)
counter = np.frombuffer(win.Shared_query(0)[0], "i8")
mutex = Mutex(comm=comm)
with mutex:
    counter[0] += 1
mutex.free()
win.Free()

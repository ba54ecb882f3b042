"""Balance uneven work with no master: each rank takes the next task from a shared counter.

    dryrank run -n 64 examples/one_sided/shared_counter.py

The counter lives on rank 0, which works like any other: a passive target spends no time.
"""

import numpy as np
from mpi4py import MPI

import dryrank

TASKS = 500

comm = MPI.COMM_WORLD
counter = np.zeros(1 if comm.rank == 0 else 0, np.int64)
win = MPI.Win.Create(counter, counter.itemsize, comm=comm)


def next_task():
    one, ticket = np.ones(1, np.int64), np.empty(1, np.int64)
    win.Lock(0, MPI.LOCK_SHARED)  # the addition is atomic, so the lock can be shared
    win.Fetch_and_op(one, ticket, 0, op=MPI.SUM)
    win.Unlock(0)
    return int(ticket[0])


def collatz_steps(n):
    steps = 0
    while n > 1:
        n, steps = 3 * n + 1 if n % 2 else n // 2, steps + 1
    dryrank.compute(steps * 10e-6)  # as if each step were real work
    return steps


found = []
while (task := next_task()) < TASKS:
    found.append((collatz_steps(task + 1), task + 1))
win.Free()

found = comm.reduce(found)
if comm.rank == 0:
    steps, n = max(found)
    print(f"{len(found)} tasks done; {n} takes the most steps, {steps}")

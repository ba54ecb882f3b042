"""One halo exchange, four ways: with messages, and with Put in each kind of epoch.

    dryrank run -n 64 examples/one_sided/halo.py [FIELDS]

Ranks in a ring smooth several fields, and each step needs one cell of every field from both
neighbours. Every field is sent on its own. An epoch costs the same however many transfers share
it, so its part of a step shrinks as the fields grow in number.
"""

import sys

import numpy as np
from mpi4py import MPI

CELLS = 100  # of each field on each rank, between two ghost cells
STEPS = 10

comm = MPI.COMM_WORLD
left, right = (comm.rank - 1) % comm.size, (comm.rank + 1) % comm.size
neighbours = comm.group.Incl(sorted({left, right}))


def put_edges(win, fields):
    for row, field in enumerate(fields):
        first = row * len(field)
        win.Put(field[1:2], left, target=first + CELLS + 1)
        win.Put(field[-2:-1], right, target=first)


def with_messages(win, fields):
    requests = []
    for field in fields:
        requests += [
            comm.Irecv(field[:1], left, tag=0),
            comm.Irecv(field[-1:], right, tag=1),
            comm.Isend(field[-2:-1], right, tag=0),
            comm.Isend(field[1:2], left, tag=1),
        ]
    MPI.Request.Waitall(requests)


def with_fences(win, fields):
    """The simplest, but each fence involves every rank."""
    win.Fence(MPI.MODE_NOPRECEDE)
    put_edges(win, fields)
    win.Fence(MPI.MODE_NOSUCCEED)


def with_post_and_start(win, fields):
    """Only neighbours wait for each other."""
    win.Post(neighbours)
    win.Start(neighbours)
    put_edges(win, fields)
    win.Complete()
    win.Wait()


def with_locks(win, fields):
    """A passive target is told nothing, so barriers must say when its ghost cells change."""
    comm.Barrier()
    win.Lock_all()
    put_edges(win, fields)
    win.Unlock_all()
    comm.Barrier()


def smooth(exchange, count):
    fields = np.zeros((count, CELLS + 2))
    cells = comm.rank * CELLS + np.arange(CELLS)
    fields[:, 1:-1] = np.sin(np.outer(1 + np.arange(count), cells / 50))
    win = MPI.Win.Create(fields, fields.itemsize, comm=comm)
    start = MPI.Wtime()
    for _ in range(STEPS):
        exchange(win, fields)
        fields[:, 1:-1] = (fields[:, :-2] + fields[:, 1:-1] + fields[:, 2:]) / 3
    seconds = MPI.Wtime() - start
    win.Free()
    return comm.allreduce(np.square(fields[:, 1:-1]).sum()), comm.allreduce(seconds, MPI.MAX)


if __name__ == "__main__":
    for exchange in (with_messages, with_fences, with_post_and_start, with_locks):
        energy, seconds = smooth(exchange, int(sys.argv[1]) if len(sys.argv) > 1 else 8)
        if comm.rank == 0:
            print(f"{exchange.__name__:20} energy {energy:.6f}")
            print(f"{'':20} {seconds / STEPS * 1e6:.1f} µs a step", file=sys.stderr)

"""Patterns besides those of patterns.py, timed in the same way."""

import statistics
import sys

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
MIB = 1 << 20
out, into = np.ones(MIB // 8), np.empty(MIB // 8)
block = out.size // size


def halo():
    left, right, half = (rank - 1) % size, (rank + 1) % size, out.size // 2
    requests = [comm.Irecv(into[:half], left), comm.Irecv(into[half:], right)]
    requests += [comm.Isend(out[:half], right), comm.Isend(out[half:], left)]
    MPI.Request.Waitall(requests)


def one_way_across():
    if rank < size // 2:
        comm.Send(out[: 2 * block], rank + size // 2)
    else:
        comm.Recv(into[: 2 * block], rank - size // 2)


def pipeline():
    for piece in np.split(into, 16):
        if rank > 0:
            comm.Recv(piece, rank - 1)
        if rank < size - 1:
            comm.Send(piece, rank + 1)


def small_messages():
    for piece in np.split(into, 256):
        if rank == 0:
            comm.Send(piece, size - 1)
        elif rank == size - 1:
            comm.Recv(piece, 0)


PATTERNS = {
    "halo": halo,
    "one_way_across": one_way_across,
    "pipeline": pipeline,
    "small_messages": small_messages,
    "gather": lambda: comm.Gather(out[:block], into),
    "reduce": lambda: comm.Reduce(out, into),
    "reduce_scatter": lambda: comm.Reduce_scatter_block(out, into[:block]),
    "scan": lambda: comm.Scan(out[: 2 * block], into[: 2 * block]),
    "bcast_128k": lambda: comm.Bcast(out[:block]),
    "allreduce_128k": lambda: comm.Allreduce(out[:block], into[:block]),
    "allgather_32k": lambda: comm.Allgather(out[: block // 4], into[: 2 * block]),
    "alltoall_32k": lambda: comm.Alltoall(out[: 2 * block], into[: 2 * block]),
}

for name in sys.argv[1:] or PATTERNS:
    times = []
    for _ in range(3):
        comm.Barrier()
        start = MPI.Wtime()
        PATTERNS[name]()
        times.append(comm.allreduce(MPI.Wtime() - start, op=MPI.MAX))
    if rank == 0:
        print(f"{name},{statistics.median(times):.4f}", flush=True)

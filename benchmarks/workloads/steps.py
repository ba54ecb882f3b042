"""Known work between barriers: steps.py SHAPE KERNEL [STEPS].

It prints the time taken, and the units of work of each step's busiest rank, summed. With the shape
`unit` it prints the time of one unit instead.
"""

import binascii
import sys

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
shape, name = sys.argv[1:3]
steps = int(sys.argv[3]) if sys.argv[3:] else 30
if name == "stencil":
    small = np.ones((24, 24))
elif name == "in_cache":
    cached, other = np.ones(16_384), np.zeros(16_384)
elif name == "one_ufunc":
    angles, sines = np.arange(48 * 500) % 500 / 200, np.zeros(48 * 500)
elif name == "one_call":
    text = memoryview(bytes(range(256)) * 48 * 10)
words = [str(n) for n in range(60)]


def stencil(units):
    for _ in range(units):
        inner = small[:-2, 1:-1] + small[2:, 1:-1] + small[1:-1, :-2] + small[1:-1, 2:]
        small[1:-1, 1:-1] = 0.25 * inner


def in_cache(units):
    for _ in range(units):
        np.add(cached, other, out=cached)


def python(units):
    for _ in range(units):
        total = 0.0
        for i in range(300, 700):
            total += i * 0.5


def strings(units):
    for _ in range(units):
        {word + "!": len(word) for word in words}


def floats(units):
    """Interpreted, yet it never calls the allocator."""
    x, end = 0.0, 300.0 * units
    while x < end:
        x += 1.0


def one_ufunc(units):
    np.sin(angles[: 500 * units], out=sines[: 500 * units])


def one_call(units):
    binascii.crc_hqx(text[: 2560 * units], 0)


def long_call(units):
    pow(3, 1 << 100 * units, (1 << 300) - 153)


def units_of(rank, step):
    match shape:
        case "one_rank":
            return 10 if rank == comm.size // 3 else 8
        case "a_fifth":
            return 12 if rank == comm.size // 3 else 10
        case "half":
            return 12 if rank % 2 else 8
        case "moving":
            return 12 if rank == step * 37 % comm.size else 8
        case "random":
            return 4 + hash((rank, step)) % 9
        case "growing":
            return 4 + step * 12 // steps
        case "checkpoint":
            return 48 if rank == 0 and step % 5 == 4 else 8
    return 8


kernel = globals()[name]
if shape == "unit":
    times = []
    for _ in range(1000):
        start = MPI.Wtime()
        kernel(8)
        times.append((MPI.Wtime() - start) / 8)
    print(np.percentile(times, 10))
    sys.exit()

mine = [units_of(comm.rank, step) for step in range(steps)]
busiest = np.array(mine)
comm.Allreduce(MPI.IN_PLACE, busiest, MPI.MAX)
comm.Barrier()
start = MPI.Wtime()
for count in mine:
    kernel(count)
    comm.Barrier()
if comm.rank == 0:
    print(MPI.Wtime() - start, busiest.sum())

"""Heat flow on a grid far larger than this computer's memory: 1 GB on every rank.

    dryrank run -n 16384 examples/large_stencil.py

Under real MPI the same file allocates the arrays and does all the work.
"""

import sys

import numpy as np
from mpi4py import MPI

import dryrank

SIDE = int(sys.argv[1]) if len(sys.argv) > 1 else 7904  # two such grids of doubles make 1 GB
STEPS = 4

world = MPI.COMM_WORLD
grid = world.Create_cart(MPI.Compute_dims(world.size, 2), periods=[True, True])
(up, down), (left, right) = grid.Shift(0, 1), grid.Shift(1, 1)
width = SIDE + 2
column = MPI.DOUBLE.Create_vector(SIDE, 1, width).Commit()

old, new = dryrank.folded((width, width)), dryrank.folded((width, width))
for _ in dryrank.sampled():
    old[:] = new[:] = grid.rank


def column_of(field, j):
    return [field.ravel()[width + j :], 1, column]


grid.Barrier()
start = MPI.Wtime()
for _step in range(STEPS):
    grid.Sendrecv(old[1], up, recvbuf=old[-1], source=down)
    grid.Sendrecv(old[-2], down, recvbuf=old[0], source=up)
    grid.Sendrecv(column_of(old, 1), left, recvbuf=column_of(old, SIDE + 1), source=right)
    grid.Sendrecv(column_of(old, SIDE), right, recvbuf=column_of(old, 0), source=left)
    for _ in dryrank.sampled():
        inner = new[1:-1, 1:-1]
        np.add(old[:-2, 1:-1], old[2:, 1:-1], out=inner)
        inner += old[1:-1, :-2]
        inner += old[1:-1, 2:]
        inner *= 0.25
    old, new = new, old

elapsed = grid.reduce(MPI.Wtime() - start, MPI.MAX)
if grid.rank == 0:
    print(f"{grid.size * 2 * old.nbytes / 1e9:,.0f} GB in all, {elapsed / STEPS:.3f} s a step")
column.Free()
grid.Free()

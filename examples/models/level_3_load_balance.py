"""One program on many ranks, with messages. The most loaded rank decides the time.

python examples/models/level_3_load_balance.py
"""

import numpy as np

import dryrank

ROWS, SECONDS_EACH = 64, 1e-3


def triangle_sum(layout):
    """Add up a triangle of ones, whose row i has i + 1 of them."""
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    lengths = np.arange(1, ROWS + 1)
    blocks = np.array_split(lengths, comm.size)
    mine = blocks[comm.rank] if layout == "block" else lengths[comm.rank :: comm.size]
    dryrank.compute(mine.sum() * SECONDS_EACH)
    return comm.allreduce(int(mine.sum()))


def simulate(layout):
    return dryrank.run(triangle_sum, 8, machine="hypercube", compute="off", args=[layout])


if __name__ == "__main__":
    for layout in ("block", "cyclic"):
        print(f"{layout} rows: {simulate(layout)}\n")

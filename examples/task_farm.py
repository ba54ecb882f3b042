"""The area of the Mandelbrot set. Rank 0 hands rows, which differ in cost, to idle workers.

dryrank run -n 32 examples/task_farm.py
"""

import argparse

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD

SIDE = 2.5  # of the square that holds the set


def points_inside(row, size):
    c = np.linspace(-2, 0.5, size) + 1j * SIDE * (row / (size - 1) - 0.5)
    z = np.zeros_like(c)
    for _ in range(100):
        z = z * z + c
        bounded = np.abs(z) <= 2
        z, c = z[bounded], c[bounded]
        if not len(z):
            break
    return len(z)


def manage(size):
    """Answer each worker's result with the next row, or with None when no row is left."""
    rows = iter(range(size))
    status = MPI.Status()
    inside, busy = 0, comm.size - 1
    while busy:
        inside += comm.recv(source=MPI.ANY_SOURCE, status=status)
        row = next(rows, None)
        comm.send(row, dest=status.source)
        busy -= row is None
    return inside


def work(size):
    comm.send(0, dest=0)
    while (row := comm.recv(source=0)) is not None:
        comm.send(points_inside(row, size), dest=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=512, help="points along an edge")
    size = parser.parse_args().size

    if comm.rank > 0:
        work(size)
        return
    inside = manage(size) if comm.size > 1 else sum(points_inside(r, size) for r in range(size))
    print(f"{inside:,} points inside; area about {inside * (SIDE / (size - 1)) ** 2:.4f}")


if __name__ == "__main__":
    main()

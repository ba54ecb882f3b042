"""Poisson's equation on the unit square by conjugate gradients, with rows split among ranks.

Two global sums in every iteration make it sensitive to latency:

dryrank run -n 32 examples/conjugate_gradients.py
"""

import argparse

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD


def laplacian(v):
    """The five-point operator, with zero on the boundary."""
    above = comm.rank - 1 if comm.rank > 0 else MPI.PROC_NULL
    below = comm.rank + 1 if comm.rank < comm.size - 1 else MPI.PROC_NULL
    padded = np.zeros((v.shape[0] + 2, v.shape[1] + 2))
    padded[1:-1, 1:-1] = v
    MPI.Request.Waitall(
        [
            comm.Irecv(padded[0], source=above),
            comm.Irecv(padded[-1], source=below),
            comm.Isend(padded[1], dest=above),
            comm.Isend(padded[-2], dest=below),
        ]
    )
    return 4 * v - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]


def dot(a, b):
    total = np.array([np.vdot(a, b)])
    comm.Allreduce(MPI.IN_PLACE, total)
    return total[0]


def solve(b, tolerance):
    x, residual, direction = np.zeros_like(b), b.copy(), b.copy()
    squared = first = dot(residual, residual)
    iterations = 0
    while squared > tolerance**2 * first:
        image = laplacian(direction)
        alpha = squared / dot(direction, image)
        x += alpha * direction
        residual -= alpha * image
        squared, before = dot(residual, residual), squared
        direction = residual + squared / before * direction
        iterations += 1
    return x, iterations


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=128, help="unknowns along an edge")
    parser.add_argument("--tolerance", type=float, default=1e-6)
    options = parser.parse_args()
    if options.size < comm.size:
        parser.error("--size must be at least the number of ranks")

    h = 1 / (options.size + 1)
    x = h * np.arange(1, options.size + 1)
    y = np.array_split(x, comm.size)[comm.rank][:, np.newaxis]
    exact = x * (1 - x) * y * (1 - y)
    u, iterations = solve(2 * h**2 * (x * (1 - x) + y * (1 - y)), options.tolerance)

    error = comm.reduce(float(np.abs(u - exact).max()), op=MPI.MAX)
    if comm.rank == 0:
        print(f"converged in {iterations} iterations; largest error {error:.0e}")


if __name__ == "__main__":
    main()

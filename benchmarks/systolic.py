"""Multiply matrices on the systolic array: python benchmarks/systolic.py [SIDE].

Times are CPU seconds. The peer is the same array as a bare NumPy loop, which has no engine, takes
no note of gaps and counts nothing.
"""

import sys
from time import process_time

import numpy as np

import dryrank


def bare_loop(a, b):
    n = len(a)
    from_west, from_north = np.zeros((2, 3 * n - 2, n))
    for lane in range(n):
        from_west[lane : lane + n, lane], from_north[lane : lane + n, lane] = a[lane], b[:, lane]
    east, south, sums = np.zeros((3, n, n))
    for west, north in zip(from_west, from_north, strict=True):
        east, south = np.column_stack([west, east[:, :-1]]), np.vstack([north, south[:-1]])
        sums += east * south
    return sums


def on_the_engine(a, b):
    return dryrank.model("matmul", a=a, b=b).value


def seconds(multiply, a, b):
    start = process_time()
    product = multiply(a, b)
    taken = process_time() - start
    assert np.allclose(product, a @ b)
    return taken


if __name__ == "__main__":
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 256
    operands = np.random.default_rng(0).random((2, side, side))
    on_the_engine(*np.ones((2, 1, 1)))  # to leave the imports out
    ours, peer = (seconds(multiply, *operands) for multiply in (on_the_engine, bare_loop))
    print(f"{side} × {side}: {ours:.2f} s; the bare loop {peer:.2f} s; ratio {ours / peer:.1f}")

"""A matrix product in BSP: on a square of ranks, each gets a row and a column of blocks.

python examples/models/bsp_matrix_product.py
"""

from math import isqrt

import numpy as np

import dryrank


def matrix_product(process, a, b):
    side = isqrt(process.ranks)
    row, column = divmod(process.rank, side)
    for name, matrix in {"a": a, "b": b}.items():
        process.memory[name] = np.array_split(np.array_split(matrix, side)[row], side, 1)[column]

    left = [process.get(row * side + k, "a") for k in range(side)]
    right = [process.get(k * side + column, "b") for k in range(side)]
    process.sync()

    return sum(x.value @ y.value for x, y in zip(left, right, strict=True))


if __name__ == "__main__":
    a, b = np.random.default_rng(0).random((2, 256, 256))
    print(dryrank.bsp(matrix_product, 16, machine="torus:4x4", args=[a, b]))

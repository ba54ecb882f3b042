"""A matrix product on a hexagonal array, where the operands and the sums all move.

python examples/models/hexagonal_product.py
"""

import numpy as np

import dryrank


def multiply_add(a, b, c):
    return {"c": c + a * b}


def hexagonal_product(a, b):
    """a[i, k] and b[k, j] meet the sum c[i, j] in the cell (i − k, j − k), at beat i + j + k."""
    n = len(a)
    side = 2 * n - 1  # cells are counted from the middle one
    # The sums enter along the bottom and the right edge, whose cells are listed row by row.
    edge = [(row, side - 1) for row in range(side - 1)] + [(side - 1, c) for c in range(side)]
    inputs = {name: [[None] * 5 * n for _ in range(side)] for name in "ab"}
    inputs["c"] = [[None] * 5 * n for _ in edge]
    for i, j in np.ndindex(n, n):
        inputs["a"][i - j + n - 1][i + 2 * j] = a[i, j]
        inputs["b"][j - i + n - 1][j + 2 * i] = b[i, j]
        early = n - 1 - max(i, j)
        inputs["c"][edge.index((i + n - 1 + early, j + n - 1 + early))][i + j + n - 1 - early] = 0

    flows = {"a": "east", "b": "south", "c": "northwest"}
    run = dryrank.systolic(multiply_add, f"hex:{side}x{side}", flows=flows, inputs=inputs)

    # A diagonal of the product leaves through each cell of the top and the left edge.
    offsets = [*range(side), *range(-1, -side, -1)]
    sums = zip(offsets, run.outputs["c"], strict=True)
    return sum(np.diag(diagonal, offset) for offset, diagonal in sums if diagonal), run


if __name__ == "__main__":
    product, run = hexagonal_product(*np.random.default_rng(0).integers(10, size=(2, 3, 3)))
    print(run, product, sep="\n")

"""Prefix sums in BSP: log p supersteps in which each rank puts one number.

python examples/models/bsp_prefix_sums.py
"""

import numpy as np

import dryrank


def prefix_sums(process, values):
    mine = np.array_split(values, process.ranks)[process.rank]
    total = mine.sum()  # of the `reach` blocks that end with this one
    reach = 1
    while reach < process.ranks:
        process.memory["before"] = 0
        if process.rank + reach < process.ranks:
            process.put(process.rank + reach, "before", total)
        process.sync()
        total += process.memory["before"]
        reach *= 2
    return total - mine.sum() + np.cumsum(mine)


if __name__ == "__main__":
    run = dryrank.bsp(prefix_sums, 8, machine="hypercube", args=[np.arange(1, 100_001)])
    print(run)
    print("the last sum is", run.results[-1][-1])

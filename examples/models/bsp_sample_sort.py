"""Sorting by regular sampling in BSP: share samples, then send each key to its bucket.

python examples/models/bsp_sample_sort.py
"""

import numpy as np

import dryrank


def sample_sort(process, keys):
    ranks = process.ranks
    mine = np.sort(np.array_split(keys, ranks)[process.rank])
    for rank in range(ranks):
        process.send(rank, mine[:: len(mine) // ranks + 1])
    process.sync()

    samples = np.sort(np.concatenate(process.inbox))
    splitters = samples[np.arange(1, ranks) * len(samples) // ranks]
    for rank, bucket in enumerate(np.split(mine, np.searchsorted(mine, splitters))):
        process.send(rank, bucket)
    process.sync()

    return np.sort(np.concatenate(process.inbox))


if __name__ == "__main__":
    keys = np.random.default_rng(0).random(200_000)
    run = dryrank.bsp(sample_sort, 8, machine="hypercube", args=[keys])
    print(run)
    print("keys by rank:", [len(bucket) for bucket in run.results])

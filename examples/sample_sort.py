"""Sort random keys by regular sampling. One all-to-all exchange loads the whole network.

dryrank run -n 128 examples/sample_sort.py
"""

import argparse

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD


def choose_splitters(keys):
    """The size - 1 keys that part the ranks' buckets, from even samples of sorted `keys`."""
    mine = keys[np.arange(comm.size) * len(keys) // comm.size]
    samples = np.empty(comm.size**2, keys.dtype) if comm.rank == 0 else None
    comm.Gather(mine, samples)
    splitters = np.empty(comm.size - 1, keys.dtype)
    if comm.rank == 0:
        splitters[:] = np.sort(samples)[comm.size + comm.size // 2 :: comm.size]
    comm.Bcast(splitters)
    return splitters


def sample_sort(keys):
    """This rank's bucket: sorted, and no greater than any key of a later rank."""
    keys = np.sort(keys)
    cuts = np.searchsorted(keys, choose_splitters(keys))
    outgoing = np.diff(cuts, prepend=0, append=len(keys))
    incoming = np.empty_like(outgoing)
    comm.Alltoall(outgoing, incoming)
    bucket = np.empty(incoming.sum(), keys.dtype)
    comm.Alltoallv([keys, outgoing], [bucket, incoming])
    return np.sort(bucket)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keys", type=int, default=50_000, help="keys on each rank")
    options = parser.parse_args()

    bucket = sample_sort(np.random.default_rng(comm.rank).integers(0, 10**9, options.keys))

    buckets = comm.gather((len(bucket), bucket[:1].tolist() + bucket[-1:].tolist()))
    if comm.rank == 0:
        sizes = [size for size, _ in buckets]
        ends = [key for _, pair in buckets for key in pair]
        print(f"{sum(sizes):,} keys from {ends[0]} to {ends[-1]}; in order: {ends == sorted(ends)}")
        print(f"the largest bucket is {max(sizes) / options.keys:.2f} times the mean")


if __name__ == "__main__":
    main()

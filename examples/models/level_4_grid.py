"""A grid of unlike machines, far apart, which return independent work units in any order.

python examples/models/level_4_grid.py
"""

from math import isqrt

import dryrank

UNITS, UNIT_SIZE = 28, 100
# Node 0 is the server. A unit takes one minute on a node of speed 1.
GRID = dryrank.Machine("complete", latency="40ms", node_speeds={"1": 4, "2": 2, "3": 1})


def primes_in(unit):
    dryrank.compute(60)
    numbers = range(max(2, unit * UNIT_SIZE), (unit + 1) * UNIT_SIZE)
    return sum(all(n % d for d in range(2, isqrt(n) + 1)) for n in numbers)


def volunteer_computing():
    """The server returns its units' counts in the order of arrival; the others, their units."""
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    done = {}
    if comm.rank > 0:
        while (unit := comm.recv(source=0)) is not None:
            done[unit] = primes_in(unit)
            comm.send((comm.rank, unit, done[unit]), dest=0)
        return done

    units = iter(range(UNITS))
    for rank in range(1, comm.size):
        comm.send(next(units, None), dest=rank)
    while len(done) < UNITS:
        rank, unit, done[unit] = comm.recv(source=MPI.ANY_SOURCE)
        comm.send(next(units, None), dest=rank)
    return done


def simulate():
    return dryrank.run(volunteer_computing, 4, machine=GRID, compute="off")


if __name__ == "__main__":
    run = simulate()
    counts, *shares = run.results
    print(run)
    print(f"{sum(counts.values())} primes; units came back as {list(counts)}")
    print("units by machine:", [len(share) for share in shares])

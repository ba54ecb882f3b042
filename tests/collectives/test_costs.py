"""Simulation gives the textbook's formulas, over seeded random parameters."""

import random
from math import isqrt, log2

import pytest

from dryrank import Machine
from dryrank.analysis.collectives import Bench
from dryrank.collectives.catalog import ALGORITHMS
from dryrank.collectives.selection import select
from dryrank.collectives.shape import Shape
from dryrank.engine.actors import Actor, Process
from dryrank.engine.engine import Engine
from dryrank.engine.schedule import Cursor


def tree(p, ts, w):  # w is m·tw
    return (ts + w) * log2(p)


def one_by_one(p, ts, w):
    return (ts + w) * (p - 1)


def by_rows(p, ts, w):
    return 2 * ts * (isqrt(p) - 1) + w * (p - 1)


def by_halves(p, ts, w):
    return ts * log2(p) + w * (p - 1)


def both_halves(p, ts, w):
    return 2 * ts * log2(p) + 2 * w * (p - 1) / p


def bundles_by_dimension(p, ts, w):
    return (ts + w * p / 2) * log2(p)


CUBES, SQUARES, ANY = [2, 8, 32], [9, 16, 25], [3, 8, 13]

# The operation, the network, the algorithm (None: the textbook machine's own), p and the cost.
TEXTBOOK = [
    *[
        (operation, network, None, [4, 16, 64], tree)
        for operation in ("bcast", "reduce")
        for network in ("ring", "mesh", "torus", "hypercube", "tree")
    ],
    ("bcast", "ring", "linear", ANY, one_by_one),
    ("bcast", "hypercube", "linear", CUBES, one_by_one),
    *[
        row
        for operation in ("allgather", "allgatherv", "reduce_scatter", "reduce_scatter_block")
        for row in [
            (operation, "ring", None, ANY, one_by_one),
            (operation, "torus", None, SQUARES, by_rows),
            (operation, "hypercube", None, CUBES, by_halves),
        ]
    ],
    ("scatter", "hypercube", None, CUBES, by_halves),
    ("gather", "hypercube", None, CUBES, by_halves),
    ("allreduce", "hypercube", None, CUBES, tree),
    ("scan", "hypercube", None, CUBES, tree),
    ("exscan", "hypercube", None, CUBES, tree),
    ("alltoall", "ring", None, ANY, lambda p, ts, w: (ts + w * p / 2) * (p - 1)),
    ("alltoall", "torus", None, SQUARES, lambda p, ts, w: (2 * ts + w * p) * (isqrt(p) - 1)),
    ("alltoall", "hypercube", None, CUBES, one_by_one),
    ("alltoall", "hypercube", "recursive-doubling", CUBES, bundles_by_dimension),
]

# The costs that the other algorithms state, on a network where only the ports are shared.
STATED = [
    (operation, "complete", name, ranks, cost)
    for operation, name, ranks, cost in [
        ("barrier", "linear", ANY, lambda p, ts, w: ts * p),
        ("barrier", "binomial", CUBES, lambda p, ts, w: 2 * ts * log2(p)),
        ("barrier", "dissemination", ANY, lambda p, ts, w: ts * (p - 1).bit_length()),
        ("bcast", "chain", ANY, one_by_one),
        ("bcast", "scatter-doubling", CUBES, both_halves),
        (
            "bcast",
            "scatter-ring",
            CUBES,
            lambda p, ts, w: ts * (log2(p) + p - 1) + 2 * w * (p - 1) / p,
        ),
        ("reduce", "rabenseifner", CUBES, both_halves),
        ("allreduce", "rabenseifner", CUBES, both_halves),
        ("allreduce", "ring", CUBES, lambda p, ts, w: 2 * (ts + w / p) * (p - 1)),
        ("allreduce", "reduce-bcast", CUBES, lambda p, ts, w: 2 * tree(p, ts, w)),
        ("allgather", "bruck", ANY, lambda p, ts, w: ts * (p - 1).bit_length() + w * (p - 1)),
        ("allgather", "neighbor-exchange", [2, 6, 12], lambda p, ts, w: ts * p / 2 + w * (p - 1)),
        ("alltoall", "bruck", CUBES, bundles_by_dimension),
        ("alltoall", "pairwise", ANY, one_by_one),
        ("reduce_scatter", "pairwise", ANY, one_by_one),
        ("scatter", "linear", ANY, one_by_one),
        ("gather", "flat", ANY, lambda p, ts, w: ts + w * (p - 1)),
        ("scan", "linear", ANY, one_by_one),
    ]
]


def textbook(network, ranks, ts, tw, **keys):
    return Machine(network, ts=f"{ts}ns", tw=f"{tw}ns", th="0ns", **keys).resolve(ranks)


def simulate(operation, shape, platform):
    algorithm = select(operation, shape, platform)
    with Engine(platform) as engine:
        members = [engine.add(Process()) for _ in range(shape.ranks)]
        cursors = [Cursor(engine.network, algorithm, members, p.rank, 0, 0) for p in members]
        for member, cursor in zip(members, cursors, strict=True):
            cursor.start(Actor(member, engine.queue, 0.0))
        engine.run()
    return max(cursor.time for cursor in cursors)


@pytest.mark.parametrize(("operation", "network", "name", "ranks", "cost"), TEXTBOOK + STATED)
def test_simulation_gives_the_formula(operation, network, name, ranks, cost):
    rng = random.Random(f"{operation} {network} {name}")
    for p in ranks * 2:
        ts, tw, m = rng.randint(1, 50_000), rng.randint(1, 20), 32 << rng.randrange(16)
        m = 0 if operation == "barrier" else m
        platform = textbook(network, p, ts, tw, collectives={operation: name} if name else {})
        root = rng.randrange(p) if operation in ("bcast", "reduce", "scatter", "gather") else 0

        time = simulate(operation, Shape(p, root=root, size=m), platform)

        assert time == pytest.approx(cost(p, ts, m * tw) * 1e-9, rel=1e-9), (p, root, ts, tw, m)


def test_a_pipeline_fills_and_then_moves_a_segment_a_step():
    platform = textbook("ring", 9, ts=700, tw=2)

    time = Bench("bcast", platform).time("pipeline", 2**20).time

    assert time == pytest.approx((700 + 32768 * 2) * (9 + 32 - 2) * 1e-9)


def test_a_rectangle_uses_its_own_rows_and_columns():
    platform = textbook("torus:3x5", 15, ts=900, tw=3)

    time = simulate("allgather", Shape(15, size=1000), platform)

    assert time == pytest.approx((900 * (2 + 4) + 3000 * 14) * 1e-9)


def test_bruck_pays_for_packing_half_the_blocks_each_round():
    platform = textbook("complete", 8, ts=900, tw=3, combine="2ns")

    time = Bench("alltoall", platform).time("bruck", 100).time

    assert time == pytest.approx(3 * (900 + 400 * (3 + 2) + 4 * 30) * 1e-9)


def test_one_rank_needs_no_time():
    platform = textbook("complete", 1, ts=1, tw=1)
    for operation in set(ALGORITHMS) - {"neighbor"}:
        for name in ALGORITHMS[operation]:
            assert Bench(operation, platform).time(name, 64) == (name, 0, 0)

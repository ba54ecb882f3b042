"""Each schedule delivers what its collective promises, whatever the ranks and the root."""

import json
import random
from collections import Counter, defaultdict, deque
from graphlib import TopologicalSorter
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import maximum_flow

from dryrank import Machine
from dryrank.collectives.catalog import ALGORITHMS
from dryrank.collectives.selection import build, select
from dryrank.collectives.shape import Nodes, Part, Shape
from dryrank.engine.schedule import Plan

TEXTBOOK = Machine("complete").resolve(1)
RANKS = [1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 16, 18, 27]


class Round(Plan):
    def __init__(self):
        self.sends, self.sources, self.combined = [], [], 0

    def send(self, to, size):
        self.sends.append((to, size))

    def receive(self, source):
        self.sources.append(source)

    def combine(self, size):
        self.combined += size


class Message(NamedTuple):
    """A state is (rank, rounds done). A message leaves one state and is part of another."""

    before: tuple[int, int]
    after: tuple[int, int]
    size: int


class Trace:
    """A schedule's messages, paired with their receives, and its states in an order of time.

    Making one proves that all messages are received, and that unbuffered sends do not deadlock.
    """

    def __init__(self, algorithm):
        self.ranks = range(algorithm.ranks)
        self.last = [(rank, algorithm.rounds(rank)) for rank in self.ranks]
        self.rounds = {(rank, k): Round() for rank, count in self.last for k in range(count)}
        posted = defaultdict(deque)
        for (rank, k), plan in self.rounds.items():
            algorithm.step(rank, k, plan)
            for source in plan.sources:
                posted[source, rank].append(k)
        order = TopologicalSorter({(rank, 0): () for rank in self.ranks})
        self.messages = []
        self.into = defaultdict(list)
        for (rank, k), plan in self.rounds.items():
            order.add((rank, k + 1), (rank, k))
            for to, size in plan.sends:
                assert to != rank and size >= 0
                there = posted[rank, to].popleft()
                self.messages.append(Message((rank, k), (to, there + 1), size))
                self.into[to, there + 1].append(self.messages[-1])
                order.add((to, there + 1), (rank, k))
                order.add((rank, k + 1), (to, there))
        assert not any(posted.values())
        self.states = list(order.static_order())

    def follow(self, start, update):
        """What each rank ends with, if `update(own, theirs, size, combines)` takes a message in."""
        held = {}
        for rank, k in self.states:
            value = held[rank, k - 1] if k else start(rank)
            for before, _, size in self.into[rank, k]:
                value = update(value, held[before], size, self.rounds[rank, k - 1].combined > 0)
            held[rank, k] = value
        return [held[state] for state in self.last]

    def heard_from(self):
        return self.follow(lambda rank: {rank}, lambda own, theirs, *_: own | theirs)

    def edges(self):
        """Bytes move along messages, and stay in a rank for as long as they like."""
        number = {state: index for index, state in enumerate(self.states)}
        stays = [Message((rank, k), (rank, k + 1), 2**30) for rank, k in self.rounds]
        tails, heads, sizes = zip(*self.messages, *stays, strict=True)
        return number, [number[t] for t in tails], [number[h] for h in heads], sizes

    def most_bytes(self, source, target):
        number, tails, heads, sizes = self.edges()
        graph = sparse.csr_array((np.int32(sizes), (tails, heads)), shape=(len(number),) * 2)
        return maximum_flow(graph, number[source, 0], number[self.last[target]]).flow_value

    def can_carry(self, demand):
        """Whether `demand[source][target]` bytes, all of them distinct, fit in the messages."""
        number, tails, heads, sizes = self.edges()
        each = np.arange(len(sizes))
        incidence = sparse.csr_array(
            ([1] * len(each) + [-1] * len(each), ([*heads, *tails], [*each, *each])),
            shape=(len(number), len(each)),
        )
        gain = np.zeros((len(self.ranks), len(number)))
        for source, target in product(self.ranks, repeat=2):
            gain[source, number[source, 0]] -= demand[source][target]
            gain[source, number[self.last[target]]] += demand[source][target]
        return linprog(
            np.zeros(len(each) * len(self.ranks)),
            A_ub=sparse.hstack([sparse.identity(len(each))] * len(self.ranks)),
            b_ub=sizes,
            A_eq=sparse.block_diag([incidence] * len(self.ranks)),
            b_eq=gain.ravel(),
        ).success


def traced(operation, name, ranks, **keys):
    return Trace(build(operation, name, Shape(ranks, **keys), TEXTBOOK))


def uneven_nodes(ranks, consecutive=False):
    node_of = random.Random(ranks).choices(range(ranks // 3 + 1), k=ranks)
    return Nodes(sorted(node_of) if consecutive else node_of)


def roots(ranks):
    return {0, ranks // 3, ranks - 1}


def telling_sizes(ranks):
    """With a block of 2**r bytes for rank r, a message's size spells out the blocks in it."""
    return [1 << rank for rank in range(ranks)]


def blocks_in(size):
    return {rank for rank in range(size.bit_length()) if size >> rank & 1}


def take_blocks(own, theirs, size, _):
    assert blocks_in(size) <= theirs
    return own | blocks_in(size)


def take_terms(own, theirs, _, combines):
    return own + theirs if combines else theirs


@pytest.mark.parametrize("name", ALGORITHMS["barrier"])
def test_nobody_leaves_a_barrier_before_all_have_entered(name):
    for p in RANKS:
        trace = traced("barrier", name, p, nodes=uneven_nodes(p))
        assert trace.heard_from() == [set(range(p))] * p


@pytest.mark.parametrize("name", ALGORITHMS["allgather"])
def test_allgather_brings_every_block_to_every_rank(name):
    for p in RANKS:
        trace = traced("allgatherv", name, p, sizes=telling_sizes(p))
        assert trace.follow(lambda rank: {rank}, take_blocks) == [set(range(p))] * p


@pytest.mark.parametrize("name", ALGORITHMS["reduce_scatter"])
def test_reduce_scatter_gives_each_rank_every_term_of_its_block_once(name):
    def take(own, theirs, size, combines):
        return own | {b: take_terms(own[b], theirs[b], size, combines) for b in blocks_in(size)}

    for p in RANKS[:-1]:
        trace = traced("reduce_scatter", name, p, sizes=telling_sizes(p))
        held = trace.follow(lambda rank, p=p: dict.fromkeys(range(p), Counter([rank])), take)
        assert [held[rank][rank] for rank in range(p)] == [Counter(range(p))] * p


def test_binomial_scatter_and_gather_move_each_subtrees_blocks():
    for p in RANKS:
        for root in roots(p):
            keys = {"root": root, "sizes": telling_sizes(p)}
            starts = [set(range(p)) if rank == root else set() for rank in range(p)]
            held = traced("scatter", "binomial", p, **keys).follow(starts.__getitem__, take_blocks)
            assert all(rank in held[rank] for rank in range(p))
            held = traced("gather", "binomial", p, **keys).follow(lambda r: {r}, take_blocks)
            assert held[root] == set(range(p))


@pytest.mark.parametrize(
    ("operation", "name"),
    [
        (operation, name)
        for operation in ("reduce", "allreduce")
        for name in ALGORITHMS[operation]
        if name not in ("ring", "rabenseifner")
    ],
)
def test_a_reduction_of_whole_vectors_counts_each_term_once(operation, name):
    for p, commutative in product(RANKS, (True, False)):
        for root in roots(p) if operation == "reduce" else [0]:
            keys = {"root": root, "nodes": uneven_nodes(p), "commutative": commutative}
            trace = traced(operation, name, p, size=8, **keys)
            held = trace.follow(lambda rank: Counter([rank]), take_terms)
            for rank in [root] if operation == "reduce" else range(p):
                assert held[rank] == Counter(range(p))
            assert all(message.size == 8 for message in trace.messages)


@pytest.mark.parametrize(
    ("operation", "name"),
    [(op, name) for op in ("bcast", "reduce", "allreduce") for name in ALGORITHMS[op]],
)
def test_the_whole_vector_can_flow_to_where_it_is_needed(operation, name):
    size = 100_003
    for p in (2, 3, 6, 8, 13):
        root = 0 if operation == "allreduce" else p // 2
        trace = traced(operation, name, p, root=root, size=size, nodes=uneven_nodes(p))
        for other in set(range(p)) - {root}:
            if operation != "bcast":
                assert trace.most_bytes(other, root) >= size
            if operation != "reduce":
                assert trace.most_bytes(root, other) >= size


@pytest.mark.parametrize(
    ("operation", "name"),
    [(op, name) for op in ("gather", "scatter", "alltoall") for name in ALGORITHMS[op]],
)
def test_the_messages_have_room_for_every_personal_block_and_no_more(operation, name):
    for p in (2, 5, 6, 8):
        root = 0 if operation == "alltoall" else p - 2
        trace = traced(operation, name, p, root=root, size=10)
        at_root = np.outer(np.arange(p) == root, np.ones(p))
        demand = {"scatter": at_root, "gather": at_root.T, "alltoall": np.ones((p, p))}[operation]
        assert trace.can_carry(10 * demand)
        assert not trace.can_carry(11 * demand)


@pytest.mark.parametrize(
    ("operation", "name"), [(op, name) for op in ("scan", "exscan") for name in ALGORITHMS[op]]
)
def test_a_scan_hears_from_every_lower_rank(operation, name):
    for p, consecutive in product(RANKS, (True, False)):
        trace = traced(operation, name, p, size=8, nodes=uneven_nodes(p, consecutive))
        assert all(heard >= set(range(rank)) for rank, heard in enumerate(trace.heard_from()))


@pytest.mark.parametrize(
    ("operation", "name"),
    [(op, name) for op in ("gatherv", "scatterv", "alltoallv") for name in ALGORITHMS[op]],
)
def test_vector_forms_send_exactly_the_blocks_that_are_not_empty(operation, name):
    for p in (1, 2, 7, 8, 40):
        counts = np.random.default_rng(p).integers(0, 3, (p, p)) * 5
        root = p // 2
        shape = Shape(p, root=root)
        algorithm = build(operation, name, shape, TEXTBOOK)
        for rank in range(p):
            peers = range(p) if operation == "alltoallv" or rank == root else [root]
            shape.parts[rank] = Part(counts[rank, peers].tolist(), counts[peers, rank].tolist())
        sent = [(m.before[0], m.after[0], m.size) for m in Trace(algorithm).messages]
        sources = [root] if operation == "scatterv" else range(p)
        targets = [root] if operation == "gatherv" else range(p)
        assert sorted(sent) == [
            (s, t, counts[s, t]) for s, t in product(sources, targets) if s != t and counts[s, t]
        ]


def test_a_neighbour_exchange_skips_null_ranks_and_repeats_double_edges():
    shape = Shape(2)
    shape.parts[0] = Part([1, 2, 3], [4], destinations=[1, -1, 1], sources=[1])
    shape.parts[1] = Part([4], [1, 0, 3], destinations=[0], sources=[0, -1, 0])

    trace = Trace(select("neighbor", shape, TEXTBOOK))

    assert [(m.before[0], m.size) for m in trace.messages] == [(0, 1), (0, 3), (1, 4)]


@pytest.mark.parametrize("library", ["textbook", "mpich", "cray-mpich", "openmpi"])
def test_whatever_a_library_chooses_waits_for_the_ranks_that_it_needs(library):
    platform = Machine("complete", library=library).resolve(1)
    rng = random.Random(1)
    operations = sorted(set(ALGORITHMS) - {"neighbor"})
    for operation in operations * 12:
        p = rng.choice([1, 2, 3, 8, 11, 16, 33])
        size = 0 if operation == "barrier" else rng.choice([0, 8, 300, 5000, 40_000, 2**21])
        shape = Shape(
            p,
            root=rng.randrange(p),
            size=size,
            count=size // 8,
            commutative=rng.random() < 0.8,
            in_place=rng.random() < 0.2,
            blocking=rng.random() < 0.8,
            nodes=rng.choice([None, Nodes([0] * p), uneven_nodes(p), uneven_nodes(p, True)]),
        )
        heard = Trace(select(operation, shape, platform)).heard_from()
        for rank in range(p):
            needed = set(range(rank + 1 if operation.endswith("scan") else p))
            if operation in ("bcast", "scatter", "scatterv"):
                needed = {shape.root}
            elif operation in ("reduce", "gather", "gatherv") and rank != shape.root:
                needed = set()
            assert heard[rank] >= needed, (operation, vars(shape))


def test_the_messages_are_those_that_real_mpich_sends():
    platform = Machine("complete", library="mpich").resolve(1)
    recorded = Path(__file__).parents[1] / "corpus/mpich_schedules/sends.jsonl"
    for case in map(json.loads, recorded.read_text().splitlines()):
        shape = Shape(len(case["sends"]), size=case["size"], blocking=False)
        messages = Trace(select(case["operation"], shape, platform)).messages
        for rank, sends in enumerate(case["sends"]):
            real = [(to, size) for to, size in sends if to != rank]
            ours = [(m.after[0], m.size) for m in messages if m.before[0] == rank]
            if case["operation"] == "bcast" and rank > 0:
                # Inner ranks of MPICH's Ibcast scatter more than their subtrees need.
                real, ours = [to for to, _ in real], [to for to, _ in ours]
            assert ours == real, (case["operation"], case["size"], shape.ranks, rank)

"""Advice on measured compute. The measurements are made up, noise and all, so no test is timed."""

import random

import numpy as np
import pytest
from bottlenecks import world
from compiled import needs_processes

import dryrank
from dryrank.api.run import as_program, simulate
from dryrank.ranks.timing.steady import Steady

OBJECTS = 46


class Scripted(Steady):
    """`measure` gives each burst's seconds and elements."""

    def __init__(self, ranks, measure):
        super().__init__(ranks)
        self.measure, self.real_chills = measure, 0

    def charge(self, rank, where, seconds, objects, elements, alone):
        self.chills, self.pace = self.real_chills, 1.0  # this computer's own are left out
        seconds, elements = self.measure(self, rank)
        return super().charge(rank, where, seconds, OBJECTS, elements, alone)


def steps(count):
    comm = world()[1]
    for _ in range(count):
        comm.Barrier()


def advice(ranks, count, measure):
    program = as_program(steps, [count])
    steady = Scripted(ranks, measure)
    return simulate(
        [(ranks, program)], dryrank.Machine(), compute=1, seed=0, profile=True, steady=steady
    )


def noisy(seed, slow=(), seconds=2e-4):
    """As on a busy computer: after each step, and each pre-emption, a few bursts run cold."""
    rng, count, since = random.Random(seed), 0, 0

    def measure(steady, rank):
        nonlocal count, since
        count, since = count + 1, since + 1
        if count % 16 == 1 or rng.random() < 0.05:
            steady.chills = steady.real_chills = steady.real_chills + 1
            since = 1
        work = 1.2 if rank in slow else 1.0
        return work * seconds * rng.uniform(1, 1.06) + rng.uniform(
            1e-4, 3e-4
        ) / since**2, work * 1e5

    return measure


@pytest.mark.parametrize("seed", range(5))
def test_even_work_gets_no_advice_though_its_first_ranks_run_cold(seed):
    run = advice(16, 100, noisy(seed))

    assert run.findings == []
    assert run.time == pytest.approx(100 * 2e-4, rel=0.25)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("slow", [[5], list(range(0, 16, 2))])
def test_a_fifth_more_work_is_found(seed, slow):
    (finding,) = advice(16, 100, noisy(seed, slow, 2e-3)).findings

    assert (finding.kind, finding.ranks) == ("imbalance", slow)


@pytest.mark.parametrize(("seconds", "kinds"), [(3e-6, []), (3e-4, ["imbalance"])])
def test_work_that_moves_is_advised_on_unless_a_switch_could_cost_as_much(seconds, kinds):
    visits = [0] * 4

    def moving(steady, rank):
        visits[rank] += 1
        return (4 * seconds, 4e5) if visits[rank] % 4 == rank else (seconds, 1e5)

    assert [finding.kind for finding in advice(4, 400, moving).findings] == kinds


def test_a_gain_within_the_spread_gets_no_advice():
    def once(steady, rank):
        return (0.0115, 2e5) if rank else (0.01, 1e5)

    run = advice(2, 0, once)

    assert 0.05 < 1 - run.profile.what_if["perfect_balance"] / run.time < run.spread
    assert run.findings == []


def test_ranks_that_each_warm_up_do_not_wait_for_the_first():
    first = iter([1.5e-3])
    run = advice(8, 1, lambda steady, rank: (next(first, 5e-5), 0))

    assert max(run.waiting) < 0.01 * run.time
    assert run.findings == []


def dot_products():
    comm, x = world()[1], np.ones(10)
    for _ in range(300):
        x /= comm.allreduce(x @ x)


@pytest.mark.parametrize(
    ("isolation", "ranks"), [("shared", 64), pytest.param("process", 4, marks=needs_processes)]
)
def test_sums_of_numbers_through_lower_case_calls_are_advised_on(isolation, ranks):
    (finding,) = dryrank.run(dot_products, ranks, isolation=isolation, profile=True).findings

    assert (finding.kind, finding.places[0].line) == (
        "pickling",
        dot_products.__code__.co_firstlineno + 3,
    )

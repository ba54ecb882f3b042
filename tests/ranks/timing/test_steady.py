"""Known work under made-up noise. `benchmarks/steady.py` does the same with real measurements."""

import random

import pytest

from dryrank.ranks.timing.heap import SharedHeap
from dryrank.ranks.timing.steady import Steady

RANKS, STEPS, UNIT, OBJECTS = 256, 20, 1e-4, 2000
SHAPES = {
    "even": lambda rank, step, rng: 1,
    "one rank": lambda rank, step, rng: 3 if rank == 7 else 1,
    "moving": lambda rank, step, rng: 3 if rank == 11 * step else 1,
    "random": lambda rank, step, rng: rng.randint(1, 4),
    "growing": lambda rank, step, rng: 1 + step,
}


def times(shape, seed, unit, is_tallied):
    """The true time of steps that each end with their slowest rank; the measured; the charged."""
    rng, steady, steps = random.Random(seed), Steady(RANKS), []
    for step in range(STEPS):
        bursts = []
        for rank in range(RANKS):
            units = SHAPES[shape](rank, step, rng)
            seconds = units * unit * rng.uniform(1, 1.05)
            if rng.random() < 100 * seconds:  # an interrupt, a hundred times a second
                seconds += rng.expovariate(1e4)
            objects = OBJECTS * units if is_tallied else 4
            bursts.append(
                (units * unit, seconds, steady.charge(rank, 1, seconds, objects, 0, False))
            )
        steps.append([max(column) for column in zip(*bursts, strict=True)])
    return [sum(column) for column in zip(*steps, strict=True)]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_noise_is_left_out_and_imbalance_is_kept(shape, seed):
    true, measured, charged = times(shape, seed, UNIT, is_tallied=True)

    assert charged == pytest.approx(true, rel=0.15)
    assert shape != "even" or measured > 2 * true


@pytest.mark.parametrize("shape", SHAPES)
def test_imbalance_inside_one_compiled_call_is_kept(shape):
    true, _, charged = times(shape, 0, 10 * UNIT, is_tallied=False)

    assert 1 / 1.5 < charged / true < 1.5


@pytest.mark.parametrize(
    ("ranks", "returned", "charged"), [(1, 1000, 0.1), (100, 10, 0.1), (100, 1000, 0.001)]
)
def test_a_rank_pays_for_returning_no_more_than_its_share_of_the_heap(ranks, returned, charged):
    heap = SharedHeap(ranks)
    heap.before = heap.start + (1000 << 20)
    heap.end = heap.before - (returned << 20)

    assert heap.own_part(0.1) == pytest.approx(charged)


def slowest_of_each_step(ranks, steps, burst, objects=4):
    """`burst` gives the seconds and the computer's pace."""
    steady, charges = Steady(ranks), []
    for step in range(steps):
        charges.append(0.0)
        for rank in range(ranks):
            seconds, steady.pace = burst(rank, step)
            charges[-1] = max(charges[-1], steady.charge(rank, 1, seconds, objects, 0, False))
    return charges


@pytest.mark.parametrize("objects", [4, OBJECTS])
@pytest.mark.parametrize("slowdown", [1, 1.4, 2.2])
@pytest.mark.parametrize("heavy", [1, 3])
def test_a_slow_spell_is_left_out_however_much_it_slows_the_work(slowdown, heavy, objects):
    rng = random.Random(0)

    def burst(rank, step):
        seconds = UNIT * rng.uniform(1, 1.03) * (heavy if rank % 2 else 1)
        return (seconds * slowdown, 1.9) if step >= 5 else (seconds, 1.0)

    charges = slowest_of_each_step(64, 20, burst, objects)

    assert 0.75 < sum(charges[6:]) / (14 * UNIT * heavy) < 1.1


def test_a_spell_at_the_start_is_forgotten_once_it_ends():
    def burst(rank, step):
        return (UNIT, 1.0) if step == 10 else (2 * UNIT, 2.0)

    assert slowest_of_each_step(64, 20, burst)[11:] == pytest.approx([UNIT] * 9)


def test_work_that_grows_during_a_spell_is_kept():
    def burst(rank, step):
        return UNIT * (1 + step // 10), 1.0 if step < 3 else 2.0

    assert slowest_of_each_step(64, 20, burst)[-1] == pytest.approx(2 * UNIT)


def test_frequent_delays_are_nobodys_habit():
    rng = random.Random(0)

    def burst(rank, step):
        return 5e-5 + 3e-5 * (step > 0 and rng.random() < 0.03), 1.0

    assert sum(slowest_of_each_step(64, 400, burst)) < 1.03 * 400 * 5e-5


@pytest.mark.parametrize("ranks", [2, 8, 16, 64])
@pytest.mark.parametrize(("unit", "factor"), [(1.5e-5, 20), (2e-4, 4)])
def test_a_short_compiled_call_that_is_slow_on_each_rank_in_turn_is_kept(ranks, unit, factor):
    def burst(rank, step):
        return unit * (factor if rank == step % ranks else 1), 1.0

    charges = slowest_of_each_step(ranks, 100, burst)

    assert sum(charges) == pytest.approx(100 * unit * factor, rel=0.12)


@pytest.mark.parametrize("ranks", [2, 16, 256])
@pytest.mark.parametrize("spell", [1, 2])
def test_a_rank_with_a_fifth_more_compiled_work_is_kept_in_a_spell_too(ranks, spell):
    rng = random.Random(0)

    def burst(rank, step):
        pace = spell if step >= 3 else 1.0
        delay = rng.expovariate(2e4) * (rng.random() < 0.1)
        return UNIT * pace * (1.2 if rank == 1 else 1) * rng.uniform(1, 1.03) + delay, pace

    assert sum(slowest_of_each_step(ranks, 60, burst)[20:]) == pytest.approx(48 * UNIT, rel=0.08)


def test_a_small_delay_does_not_hide_a_ranks_checkpoints():
    def burst(rank, step):
        return 5e-5 * (1 if rank != 9 else 8 if step % 5 == 4 else 1.3 if step == 16 else 1), 1.0

    assert slowest_of_each_step(256, 40, burst)[24::5] == pytest.approx([4e-4] * 4)

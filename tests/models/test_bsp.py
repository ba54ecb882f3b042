import numpy as np
import pytest
from model_examples import example
from pytest import approx

import dryrank

# A barrier of eight ranks is three rounds of th, and a sync has two barriers.
WIRES = dryrank.Machine("complete", ts=0, th="5us", tw="1ns")


def run(program, ranks, **options):
    return dryrank.bsp(program, ranks, **{"machine": WIRES, "compute": "off"} | options)


def test_a_superstep_costs_w_plus_g_h_plus_l():
    def program(process):
        dryrank.compute(1e-3 * process.rank)
        if process.rank > 0:
            process.send(0, bytes(1000))
        process.sync()
        process.sync()
        dryrank.compute(0.5)

    result = run(program, 8)

    assert (result.g, result.l) == approx((1e-9, 30e-6))
    gather, empty, last = result.supersteps
    assert (gather.w, gather.h, gather.cost) == approx((7e-3, 7000, 7e-3 + 7e-6 + 30e-6))
    # The ranks that came early have begun the first barrier; the data's hop has no term.
    assert gather.cost - 15e-6 <= gather.time <= gather.cost + 5e-6
    assert empty == approx((0, 0, 30e-6, 30e-6))
    assert last == approx((0.5, 0, 0.5, 0.5))
    assert result.time == approx(gather.time + empty.time + last.time)


def test_a_balanced_superstep_takes_its_cost_and_one_hop():
    def program(process):
        dryrank.compute(1e-3)
        process.put((process.rank + 1) % 8, "x", np.zeros(500))
        process.sync()

    assert run(program, 8).time == approx(1e-3 + 4000e-9 + 30e-6 + 5e-6)


def test_a_periodic_superstep_lasts_a_whole_number_of_periods():
    def program(process):
        for work in (0, 2.5e-3, 3e-3):
            dryrank.compute(work)
            process.sync()

    result = run(program, 4, period="1ms")

    assert [step.time for step in result.supersteps] == approx([1e-3, 3e-3, 4e-3])
    assert result.time == approx(8e-3) == result.cost


def test_nothing_is_usable_before_the_sync_and_gets_come_before_puts():
    def program(process):
        other, sent = 1 - process.rank, [process.rank]
        process.memory["x"] = np.full(2, process.rank)
        process.put(other, "x", 9, index=0)
        promise = process.get(other, "x")
        process.send(other, sent)
        sent.append("too late")
        with pytest.raises(dryrank.InputError, match="after the next sync"):
            promise.value  # noqa: B018
        before = process.memory["x"].tolist(), list(process.inbox)
        process.sync()
        after = process.memory["x"].tolist(), process.inbox, promise.value.tolist()
        process.sync()
        return before, after, process.inbox

    assert run(program, 2).results[1] == (([1, 1], []), ([9, 1], [[0]], [0, 0]), [])


@pytest.mark.parametrize("machine", ["cluster", "loggp", "logp", "ring", "ethernet-1g", "bus"])
@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_prefix_sums_and_sample_sort_agree_with_numpy(machine, ranks):
    values = np.random.default_rng(ranks).integers(-50, 50, size=37)
    prefix_sums = example("bsp_prefix_sums").prefix_sums
    sample_sort = example("bsp_sample_sort").sample_sort

    sums = run(prefix_sums, ranks, machine=machine, args=[values])
    buckets = run(sample_sort, ranks, machine=machine, compute="measured", args=[values])

    assert np.array_equal(np.concatenate(sums.results), np.cumsum(values))
    assert np.array_equal(np.concatenate(buckets.results), np.sort(values))
    assert len(sums.supersteps) == (ranks - 1).bit_length()


def test_the_matrix_product_agrees_with_numpy_and_moves_two_blocks_of_each_matrix():
    a, b = np.random.default_rng(0).random((2, 6, 6))

    result = run(example("bsp_matrix_product").matrix_product, 9, args=[a, b])

    assert np.block([result.results[row : row + 3] for row in (0, 3, 6)]) == approx(a @ b)
    assert result.supersteps[0].h == 4 * (2 * 2 * 8)


def test_g_grows_with_the_load_on_the_busiest_link():
    complete, bus = (dryrank.model("bsp", n=6, machine=name) for name in ("complete", "bus"))
    assert (complete.g, bus.g) == approx((1e-9, 6e-9))


@pytest.mark.parametrize(
    ("program", "kind", "outcome"),
    [
        (lambda process: process.rank and process.sync(), "deadlock", "deadlock"),
        (lambda process: process.send(0, 1), "unmatched-message", "finished"),
    ],
)
def test_a_missing_sync_is_found(program, kind, outcome):
    result = run(program, 3)

    assert (result.findings[0].kind, result.outcome, result.exit_status) == (kind, outcome, 1)
    assert result.findings[0].places[0].file == __file__
    assert "sync" in str(result)


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (lambda process: process.put(2, "x", 1), "names rank 2"),
        (lambda process: (process.get(0, "x"), process.sync()), r"py:\d+: .* no variable 'x'"),
    ],
)
def test_a_wrong_request_is_refused(program, cause):
    with pytest.raises(dryrank.InputError, match=cause):
        run(program, 2)


def test_a_generator_is_refused_since_it_would_never_run():
    def program(process):
        yield

    with pytest.raises(dryrank.InputError, match="plain function"):
        dryrank.bsp(program, 2)


def test_a_programs_exception_names_its_rank():
    with pytest.raises(ZeroDivisionError, match="on rank 1, in superstep 2"):
        run(lambda process: (process.sync(), 1 / (process.rank - 1)), 3)

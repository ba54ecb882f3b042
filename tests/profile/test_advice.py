"""Advice names the planted line, and its promise is checked by running the cured program."""

from pathlib import Path

import bottlenecks as programs
import pytest

import dryrank

ROOT = Path(__file__).parents[2]

PLANTED = [
    ("serialization", programs.send_then_receive),
    ("serialization", programs.ring_led_by_rank_zero),
    ("serialization", programs.work_after_the_token),
    ("serialization", programs.left_then_right),
    ("serialization", programs.work_under_a_lock),
    ("imbalance", programs.late_for_a_sleeping_poll),
    ("imbalance", programs.late_in_a_thread),
    ("small-messages", programs.elements_through_a_helper),
    ("small-messages", programs.elements_in_a_while_loop),
    ("imbalance", programs.one_rank_has_more),
    ("imbalance", programs.triangle),
    ("imbalance", programs.the_burden_moves),
    ("imbalance", programs.serial_section),
    ("small-messages", programs.one_value_at_a_time),
    ("small-messages", programs.exchange_by_element),
    ("small-messages", programs.reduce_by_element),
    ("small-messages", programs.put_by_element),
    ("hot-rank", programs.broadcast_by_hand),
]
CASES = [
    *((*case, machine, 8, "off") for case in PLANTED for machine in ("cluster", "complete")),
    ("imbalance", programs.one_rank_has_more, "loggp", 8, "off"),
    ("serialization", programs.ripples_that_overlap, "complete", 8, "off"),
    ("small-messages", programs.nothing_but_messages, "cluster", 2, "off"),
    ("hot-rank", programs.reduction_by_hand, "complete", 8, "off"),
    ("congestion", programs.distant_partners, "ring", 8, "off"),
    ("congestion", programs.distant_partners, "cluster", 64, "off"),
]


def profiled(program, *args, ranks=8, machine="cluster", compute="off"):
    run = dryrank.run(program, ranks, machine=machine, compute=compute, args=args, profile=True)
    assert run.outcome == "finished"
    return run


@pytest.mark.parametrize(("kind", "program", "machine", "ranks", "compute"), CASES)
def test_the_cure_gains_about_what_the_advice_promised(kind, program, machine, ranks, compute):
    slow, cured = (
        profiled(program, flag, ranks=ranks, machine=machine, compute=compute)
        for flag in (False, True)
    )

    (advice,) = slow.findings
    planted = programs.planted_lines(program)
    assert (advice.kind, advice.severity) == (kind, "advice")
    assert planted & {place.line for place in advice.places}
    assert slow.profile.critical_path[0].line in planted
    assert advice.seconds == pytest.approx(slow.time - cured.time, rel=0.25)
    assert cured.findings == []


@pytest.mark.parametrize("compute", ["measured", "off"])
@pytest.mark.parametrize("program", [programs.arrays_as_objects, programs.list_broadcast])
def test_arrays_sent_as_objects_are_found_at_their_line(program, compute):
    slow, cured = (profiled(program, flag, ranks=2, compute=compute) for flag in (False, True))

    (advice,) = (finding for finding in slow.findings if finding.kind == "pickling")
    assert advice.places[0].line in programs.planted_lines(program)
    assert (advice.seconds is None) == (compute == "off")
    assert "pickling" not in [finding.kind for finding in cured.findings]


def test_measured_work_is_blamed_on_its_own_line_and_not_on_the_next_call():
    run = profiled(programs.real_work_on_one_rank, False, ranks=2, compute="measured")

    (advice,) = run.findings
    assert (advice.kind, advice.ranks) == ("imbalance", [1])
    assert {advice.places[0].line} == programs.planted_lines(programs.real_work_on_one_rank)


@pytest.mark.parametrize("ranks", [7, 8])
@pytest.mark.parametrize("machine", ["cluster", "complete"])
@pytest.mark.parametrize(
    "program",
    [
        programs.tree_by_hand,
        programs.token_steps,
        programs.two_directions_each_step,
        programs.equal_work_on_two_lines,
    ],
)
def test_sound_patterns_that_resemble_faults_get_no_advice(program, machine, ranks):
    assert profiled(program, machine=machine, ranks=ranks).findings == []


def test_a_ripple_that_the_nodes_memory_would_not_let_run_faster_gets_no_advice():
    slow, cured = (profiled(programs.ripples_that_overlap, flag) for flag in (False, True))

    assert cured.time > 0.85 * slow.time
    assert slow.findings == []


@pytest.mark.parametrize("name", ["jacobi", "sample_sort"])
def test_the_examples_get_no_advice(name):
    assert profiled(ROOT / "examples" / f"{name}.py", ranks=4).findings == []


def test_even_and_odd_ranks_taking_turns_is_no_ripple():
    assert profiled(programs.even_then_odd, machine="complete").findings == []


@pytest.mark.parametrize("name", ["ring", "halo", "allreduce"])
@pytest.mark.parametrize(("machine", "ranks"), [("cluster", 64), ("complete", 8)])
def test_the_workloads_get_no_advice(name, machine, ranks):
    path = ROOT / "benchmarks" / "workloads" / f"{name}.py"

    assert profiled(path, 3, machine=machine, ranks=ranks).findings == []

"""The critical path, the blame and the what-ifs, against hand-worked runs and real reruns."""

import inspect
import threading

import bottlenecks
import numpy as np
import pytest
from bottlenecks import mixture, world

import dryrank
from dryrank.analysis.profile.graph import Graph
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing import steps

FREE = dryrank.Machine("complete", ts="0us", tw="0ns")


def line(program, mark):
    lines, first = inspect.getsourcelines(program)
    return first + next(at for at, text in enumerate(lines) if text.rstrip().endswith(f"# {mark}"))


def profiled(program, ranks, machine=FREE, *args):
    run = dryrank.run(program, ranks, machine=machine, compute="off", args=args, profile=True)
    assert run.outcome == "finished"
    return run


def relay():
    _, comm, rank, _ = world()
    if rank == 0:
        dryrank.compute(3)  # first
        comm.Send(np.ones(1), 1)
        dryrank.compute(1)
    elif rank == 1:
        dryrank.compute(1)
        comm.Recv(np.ones(1), 0)  # waits
        dryrank.compute(2)  # second


def test_the_path_follows_the_message_and_leaves_out_work_that_overlaps():
    profile = profiled(relay, 2).profile

    assert [row[1:] for row in profile.critical_path] == [
        (line(relay, "first"), 3),
        (line(relay, "second"), 2),
    ]
    ((place, cause, rank, seconds),) = profile.waits
    assert (place.line, cause.line) == (line(relay, "waits"), line(relay, "first"))
    assert (rank, seconds) == (0, 2)
    assert [tuple(cost) for cost in profile.by_rank] == [(4, 0, 0, 2), (3, 0, 2, 0)]


def late(how, folder):
    MPI, comm, rank, _ = world()
    file = MPI.File.Open(comm, str(folder / "data"), MPI.MODE_CREATE | MPI.MODE_WRONLY)
    data, window = np.ones(2**14), MPI.Win.Allocate(8, comm=comm)
    other = comm.group.Incl([2 - rank])
    if how == "lock":
        if rank == 2:
            window.Lock(1)
        comm.Barrier()
    if rank == 2:
        dryrank.compute(1)  # late
    if how == "allreduce":
        comm.allreduce(1)
    elif how == "ibarrier":
        comm.Ibarrier().Wait()
    elif how == "fence":
        window.Fence()
    elif how == "file":
        file.Write_at_all(8 * rank, data[:1])
    elif rank == 1:
        pass
    elif how == "rendezvous":
        comm.Recv(data, 0) if rank else comm.Ssend(data, 2)
    elif how == "probe":
        comm.send(1, 0) if rank else comm.mprobe().recv()
    elif how == "poll":
        request = comm.Isend(data, 0) if rank else comm.Irecv(data, 2)
        while not request.Test():
            pass
    elif how == "iprobe" and rank:
        comm.send(1, 0)
    elif how == "iprobe":
        while not comm.iprobe():
            pass
        comm.recv()
    elif how == "lock":
        if rank == 0:
            window.Lock(1)
        window.Unlock(1)
    elif how == "epoch" and rank:
        window.Start(other)
        window.Complete()
    elif how == "epoch":
        window.Post(other)
        window.Wait()
    if rank == 0:
        dryrank.compute(0.5)  # after
    file.Close()


@pytest.mark.parametrize("machine", ["cluster", "complete", "loggp"])
@pytest.mark.parametrize(
    "how",
    [
        "allreduce",
        "ibarrier",
        "fence",
        "file",
        "rendezvous",
        "probe",
        "iprobe",
        "poll",
        "lock",
        "epoch",
    ],
)
def test_a_wait_is_traced_to_the_rank_and_line_that_were_late(how, machine, tmp_path):
    profile = profiled(late, 3, machine, how, tmp_path).profile

    first, second = profile.critical_path[:2]
    assert (first.line, second.line) == (line(late, "late"), line(late, "after"))
    assert first.seconds == pytest.approx(1)
    assert (line(late, "late"), 2) in [(row.cause.line, row.rank) for row in profile.waits[:2]]


def polls_as_it_works():
    _, comm, rank, _ = world()
    if rank:
        dryrank.compute(2.5)
        comm.send(1, 0)
        return
    left = 4
    while left:
        dryrank.compute(1)  # work
        left -= 1
        if comm.iprobe():
            comm.recv()


def test_work_between_polls_stays_on_the_path_if_the_loop_does_not_wait_for_them():
    path = profiled(polls_as_it_works, 2).profile.critical_path

    assert [row[1:] for row in path] == [(line(polls_as_it_works, "work"), 4)]


def shares_a_core():
    def work():
        dryrank.compute(2)  # helper

    helper = threading.Thread(target=work)
    helper.start()
    dryrank.compute(1)  # main
    helper.join()


def test_threads_that_share_a_core_are_each_charged_their_own_work():
    profile = profiled(shares_a_core, 1).profile

    expected = {line(shares_a_core, "helper"): 2, line(shares_a_core, "main"): 1}
    computed = {row.line: row.compute for row in profile.lines if row.compute}
    assert computed == pytest.approx(expected, abs=0.02)
    assert sum(row.seconds for row in profile.critical_path) == pytest.approx(3)


def threaded():
    def work():
        dryrank.compute(2)  # helper

    helper = threading.Thread(target=work)
    helper.start()
    helper.join()
    dryrank.compute(1)  # main


def test_the_path_passes_through_a_thread_that_is_joined():
    path = profiled(threaded, 1).profile.critical_path

    assert {row.line: row.seconds for row in path} == pytest.approx(
        {line(threaded, "helper"): 2, line(threaded, "main"): 1}
    )


@pytest.mark.parametrize("machine", ["cluster", "ring", "loggp", "logp"])
@pytest.mark.parametrize("seed", range(4))
def test_a_profile_accounts_for_the_whole_run_and_does_not_change_it(seed, machine):
    run = profiled(mixture, 5, machine, seed)
    profile = run.profile

    assert run.finish == dryrank.run(mixture, 5, machine=machine, compute="off", args=[seed]).finish
    seconds = [row.seconds for row in profile.critical_path]
    assert sum(seconds) == pytest.approx(run.time)
    assert seconds == sorted(seconds, reverse=True)
    assert min(seconds) > 0
    assert len({row[:2] for row in profile.critical_path}) == len(seconds)
    assert sum(row.compute for row in profile.lines) == pytest.approx(sum(run.computing))
    assert sum(row.waiting for row in profile.lines) == pytest.approx(sum(run.waiting))
    assert sum(row.caused for row in profile.lines) == pytest.approx(sum(run.waiting))
    assert profile.trace.messages.size.sum() == run.bytes
    assert Change(profile.trace).time(Graph(profile.trace)) == pytest.approx(run.time)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "settings"),
    [("no_latency", {"ts": "0us", "th": "0us"}), ("unlimited_bandwidth", {"tw": "0ns"})],
)
def test_a_what_if_is_close_to_a_run_on_such_a_machine(name, settings, seed):
    costs = {"ts": "10us", "th": "5us", "tw": "1ns"}
    run = profiled(mixture, 4, dryrank.Machine("complete", **costs), seed)

    rerun = profiled(mixture, 4, dryrank.Machine("complete", **costs | settings), seed)

    assert run.profile.what_if[name] == pytest.approx(rerun.time, rel=0.1)


def test_perfect_balance_gives_each_rank_the_mean():
    assert profiled(bottlenecks.triangle, 4, FREE, False).profile.what_if[
        "perfect_balance"
    ] == pytest.approx(0.025)


def test_the_busiest_link_of_a_line_is_the_one_in_the_middle():
    link = profiled(bottlenecks.distant_partners, 8, "line", False).profile.links[0]

    assert {link.source, link.target} == {"3", "4"}
    assert link.bytes == 2 * 4 * 8 * bottlenecks.LARGE


def stencil():
    _, comm, _, _ = world()
    field = np.ones(2**19)
    for _ in range(30):
        field[1:-1] = (field[2:] + field[:-2]) ** 1.5 / 3  # work
        comm.Barrier()


def test_array_arithmetic_is_measured_at_its_own_line():
    run = dryrank.run(stencil, 1, profile=True)

    assert run.profile.critical_path[0].line == line(stencil, "work")


@pytest.mark.parametrize("limit", [1, 2, 7, 100, 101, 102, 103])
def test_past_the_limit_the_time_is_still_right_and_the_gap_is_named(monkeypatch, limit):
    whole = profiled(mixture, 4, "cluster", 0)
    monkeypatch.setattr(steps, "MOST_STEPS", limit)

    run = profiled(mixture, 4, "cluster", 0)

    assert (
        run.time == whole.time == pytest.approx(sum(r.seconds for r in run.profile.critical_path))
    )
    assert run.profile.critical_path[0].file == "(not recorded)"
    assert [finding.kind for finding in run.findings] == ["trace-limit"]
    assert run.profile.what_if == {}


def test_a_run_that_does_nothing_or_deadlocks_has_a_profile_without_advice():
    idle = profiled(lambda: None, 2)
    stuck = dryrank.run(lambda: world()[1].recv(), 2, profile=True)

    assert idle.profile.critical_path == []
    assert [finding.kind for finding in stuck.findings] == ["deadlock"]
    assert sum(row.seconds for row in stuck.profile.critical_path) == pytest.approx(stuck.time)

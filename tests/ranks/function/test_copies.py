"""Each rank has its own copy of a function and of what it uses, alike in both isolations."""

import dataclasses
import enum
import functools
import importlib
import os
import random
import signal
import sys
import threading
from random import randrange
from time import perf_counter, sleep

import numpy as np
import pytest
from compiled import in_both_isolations, needs_processes
from processes import write

import dryrank
from dryrank.ranks.function.program import Function
from dryrank.ranks.isolation.choice import choose

LOCK, counter = threading.Lock(), 0


class Colour(enum.Enum):
    RED = 1


@dataclasses.dataclass
class Point:
    x: int
    colour: Colour = Colour.RED


@functools.cache
def factorial(n):
    return n * factorial(n - 1) if n else 1


def world():
    from mpi4py import MPI

    return MPI.COMM_WORLD


@in_both_isolations
def test_nothing_that_a_rank_changes_reaches_another_or_the_host(isolation):
    seen, total = [], 0

    class Local:
        count = 0

    def add(n):
        nonlocal total
        total += n

    def program(small, large):
        global counter
        comm = world()
        assert LOCK.acquire(timeout=1)
        counter += comm.rank
        Local.count += comm.rank
        small += comm.rank
        large[0] += comm.rank
        seen.append(comm.rank)
        add(comm.rank)
        random.seed(comm.rank)
        sleep(100)
        point = comm.bcast(Point(factorial(3)))
        assert type(point) is Point and perf_counter() >= 100
        numbers = {counter, Local.count, small[0], large[0] - large[-1], total, *seen}
        return numbers, randrange(1000), point, Local()

    arrays = [np.zeros(3), np.ones(1 << 18)]
    run = dryrank.run(program, 3, args=arrays, compute="off", isolation=isolation)

    assert run.findings == []
    for rank, (numbers, drawn, point, local) in enumerate(run.results):
        assert (numbers, drawn) == ({rank}, random.Random(rank).randrange(1000))
        assert (point, type(local)) == (Point(6), Local)
    assert (seen, total, counter, Local.count, LOCK.locked()) == ([], 0, 0, 0, False)
    assert (arrays[0].sum(), arrays[1].mean()) == (0, 1)


@in_both_isolations
def test_the_hosts_settings_are_carried_and_what_a_process_computes_is_not(
    tmp_path, monkeypatch, isolation
):
    config = """
        import dataclasses, os
        STEPS, table, MISSING = 2**3, {"a": 1}, object()
        PID = os.getpid()

        @dataclasses.dataclass
        class Options:
            size: int = 1

        options = Options()

        def kernel(): return "slow"
        def read(default=MISSING):
            return STEPS, table, options.size, kernel(), default is MISSING, PID == os.getpid()
        """
    write(tmp_path, {"config.py": config})
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("config")
    module.STEPS, module.table["b"], module.options.size = 64, 2, 7
    module.kernel = lambda: "fast"
    try:
        run = dryrank.run(lambda: module.read(), 2, isolation=isolation)
    finally:
        del sys.modules["config"]
    assert run.results == [(64, {"a": 1, "b": 2}, 7, "fast", True, True)] * 2


def test_what_a_module_computes_alike_everywhere_can_be_set(tmp_path, monkeypatch):
    base = "from mpi4py import MPI; rank = MPI.COMM_WORLD.rank; cells = 4"
    config = """
        import os, numpy as np
        from pathlib import Path
        from base import *
        def read(name): return np.float64(os.getenv("DT", 0.5))
        steps, out, dt = int(os.environ.get("STEPS", 100)), Path("out") / "a", read("dt")
        rows, weights, grid = 2 * cells, np.ones(2), np.full(cells, np.nan)
        edge, stored = grid[:1], np.load(Path(__file__).with_name("a.npz"))
        own = [int(os.environ.get("PMI_RANK", 0))]
        filled, noise = np.full(1, rank), np.random.rand()
        """
    write(tmp_path, {"base.py": base, "config.py": config})
    np.savez(tmp_path / "a.npz", a=1)
    monkeypatch.syspath_prepend(tmp_path)
    c = importlib.import_module("config")
    c.steps, c.out, c.dt, c.rows, c.weights[0] = 10, "b", 0.25, 3, 9

    def report():
        c.stored.close()
        changed = c.steps, c.out, c.dt, c.rows, c.weights.tolist(), c.edge.base is c.grid
        return changed, [c.rank, *c.own, *c.filled], c.noise

    try:
        changed, ranks, noise = zip(*dryrank.run(report, 2).results, strict=True)
    finally:
        c.stored.close()
        del sys.modules["config"], sys.modules["base"]
    assert changed == ((10, "b", 0.25, 3, [9, 1], True),) * 2
    assert ranks == ([0] * 3, [1] * 3) and noise[0] != noise[1]


def uses_signals():
    return signal.getsignal(signal.SIGINT)


def asserts_on_a_path():
    assert os.path.sep and np.zeros(1).size


@pytest.mark.parametrize(
    ("function", "args", "reason"),
    [
        (world, [], ""),
        (asserts_on_a_path, [], ""),
        (functools.partial(factorial, 3), [], ""),
        (os.getpid, [], ""),
        (lambda: uses_signals(), [], "uses signal"),
        (lambda fork=os.fork: fork(), [], "uses os.fork"),
        (os.system, ["true"], "uses os.system"),
        (print, [importlib.import_module("click").Path()], "the function uses click"),
    ],
)
def test_only_the_code_that_a_function_reaches_decides(function, args, reason):
    why = choose([(1, Function(function, args))], "shared").reason
    assert reason in why and (why == "as asked") == (not reason)


def test_a_function_with_no_source_shares_the_interpreter():
    exec("import math\ndef root(): return math.sqrt(4)", names := {})
    run = dryrank.run(names["root"], 2)
    assert (run.isolation, run.results) == ("shared", [2, 2])


def test_what_cannot_be_copied_is_refused():
    numbers = (n for n in range(3))
    with pytest.raises(dryrank.InputError, match="generator.*make that object inside"):
        dryrank.run(lambda: next(numbers), 2)


@needs_processes
def test_a_result_that_cannot_leave_its_process_is_refused():
    with pytest.raises(dryrank.InputError, match="rank 0 returned cannot leave.*generator"):
        dryrank.run(lambda: (n for n in range(3)), 1, isolation="process")

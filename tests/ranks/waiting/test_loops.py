from textwrap import dedent

import pytest
from processes import passes, run_text

LATE_SENDER = "import time\nif rank:\n time.sleep({delay}); comm.send(1, 0); raise SystemExit\n"
WAITS = {
    "test": "r = comm.irecv()\nwhile not r.Test(): pass",
    "flag": "r = comm.irecv()\nwhile True:\n done, value = r.test()\n if done: break",
    "index": "r = comm.irecv()\nwhile not r.test()[0]: pass",
    "matched": "m = None\nwhile m is None: m = comm.improbe()\nm.recv()",
    "probe": "got = []\nwhile len(got) < 1:\n if comm.Iprobe(): got.append(comm.recv())",
}


def test_every_clock_follows_virtual_time(tmp_path):
    passes(
        tmp_path,
        """
        import time, timeit
        from datetime import datetime
        clocks = [MPI.Wtime, time.time, time.monotonic, time.perf_counter, timeit.default_timer]
        clocks += [lambda: time.time_ns() / 1e9, lambda: datetime.now().timestamp()]
        clocks += [lambda: time.mktime(time.localtime())]
        before = [clock() for clock in clocks]
        time.sleep(3600)
        assert all(abs(clock() - t - 3600) < 1e-5 for clock, t in zip(clocks, before))
        assert time.process_time() == 0
        """,
    )


def test_asyncio_runs_in_virtual_time_in_every_rank(tmp_path):
    text = """
        import asyncio
        async def main():
            await asyncio.gather(asyncio.sleep(2), asyncio.sleep(1))
            comm.Barrier()
        asyncio.run(main())
        """
    assert passes(tmp_path, text).time == pytest.approx(2, abs=0.02)


def test_a_childs_timeout_is_in_real_time(tmp_path):
    text = "import subprocess; subprocess.run(['sleep', '0.05'], timeout=30)"
    assert passes(tmp_path, text, ranks=1).time == 0


@pytest.mark.parametrize("loop", ["pass", "now = time.time()"])
def test_a_spin_on_the_clock_ends_on_time(tmp_path, loop):
    result = passes(tmp_path, f"import time\nwhile MPI.Wtime() < 5: {loop}", ranks=1)
    assert 5 <= result.time < 5.011


@pytest.mark.parametrize("loop", WAITS.values(), ids=WAITS)
def test_an_idle_poll_ends_when_the_message_arrives(tmp_path, loop):
    result = passes(tmp_path, LATE_SENDER.format(delay=1000) + loop)
    assert (result.time, result.findings) == (pytest.approx(1000.001, abs=1e-5), [])


@pytest.mark.parametrize("loop", WAITS.values(), ids=WAITS)
def test_an_idle_poll_for_nothing_is_a_deadlock(tmp_path, loop):
    assert run_text(tmp_path, loop).outcome == "deadlock"


def test_a_poll_with_a_sleep_keeps_its_rhythm(tmp_path):
    loop = "while not comm.Iprobe(): time.sleep(0.25)\nassert MPI.Wtime() == 1000.25; comm.recv()"
    passes(tmp_path, LATE_SENDER.format(delay=1000.1) + loop)


@pytest.mark.parametrize(
    "loop",
    [
        "for _ in [0] * 500: comm.Iprobe()",
        "n = [0]\nwhile n[0] < 500:\n comm.Iprobe(); n[0] += 1",
        "todo = [0] * 500\nwhile todo and not comm.Iprobe(): todo.pop()",
        "n = 0\nwhile n < 500:\n comm.Iprobe(); n = n + 1",
        "for _ in [0] * 50:\n more = True\n while more: more = comm.Iprobe()",
        "keen = False\nfor _ in [0] * 50:\n while not comm.Iprobe() and keen: pass",
        "def pace():\n while MPI.Wtime() < 0: pass\nfor _ in range(900): pace()",
        "class T: left = property(lambda _: MPI.Wtime() < 5e-4)\n"
        "t = T()\nwhile t.left and not comm.Iprobe(): pass",
        "while MPI.Wtime() < 0.0005: comm.Iprobe()",
    ],
)
def test_a_polling_loop_that_ends_by_itself_is_not_made_to_wait(tmp_path, loop):
    result = passes(tmp_path, LATE_SENDER.format(delay=1) + loop + "\nassert MPI.Wtime() < 0.001")
    assert result.findings == []


@pytest.mark.parametrize("turn", ["n += 1", "n += 1; time.sleep(0.1)", "print(end='')"])
def test_a_loop_that_only_counts_its_polls_for_nothing_is_a_deadlock(tmp_path, turn):
    text = f"import time\nn = 0\nwhile not comm.Iprobe(): {turn}"
    assert run_text(tmp_path, text, ranks=3).outcome == "deadlock"


@pytest.mark.parametrize(
    ("turn", "count"),
    [
        ("n += 1", "n"),
        ("samples.append(1)", "len(samples)"),
        ("counter.sleep()", "counter.n"),
        ("sleep()", "n"),
        ("next(numbers)", "next(numbers)"),
        ("array[0] += 1", "array[0]"),
        ("array += 1", "array[0]"),
        ("counter.Test", "counter.n"),
        ("counter[0]", "counter.n"),
        ("stream.write('x')", "stream.tell()"),
    ],
)
def test_every_turn_of_a_loop_that_works_runs_whatever_its_names(tmp_path, turn, count):
    setting = dedent(
        """
        import io, itertools, numpy
        class Counter:
            n = 0
            def sleep(self, *_): self.n += 1
            Test, __getitem__ = property(sleep), sleep
        def sleep():
            global n
            n += 1
        n, samples, counter, numbers = 0, [], Counter(), itertools.count()
        array, stream = numpy.zeros(1), io.StringIO()
        """
    )
    loop = f"while not comm.Iprobe(): {turn}\nassert abs({count} - 3000) <= 2; comm.recv()"
    assert passes(tmp_path, LATE_SENDER.format(delay=0.002) + setting + loop).findings == []


@pytest.mark.parametrize(
    "loop",
    [
        "def ready(): return comm.Iprobe()\nwhile not ready(): pass",
        "while not comm.Iprobe(tag=1) and not comm.Iprobe(tag=0): pass",
        "from mpi4py.futures._core import Backoff\n"
        "backoff = Backoff(1e-5)\nwhile not comm.Iprobe(): backoff.sleep()",
        "while MPI.Wtime() < 1e5 and not comm.Iprobe(): left = 1e5 - time.monotonic()",
        "for step in range(1):\n while True:\n  if comm.Iprobe(): print(end=''); break",
    ],
)
def test_the_turns_of_a_loop_that_comes_to_repeat_itself_are_skipped(tmp_path, loop):
    result = passes(tmp_path, LATE_SENDER.format(delay=1000) + loop + "\ncomm.recv()")
    assert (result.time, result.findings) == (pytest.approx(1000.001, abs=2e-5), [])


def test_a_loop_that_sends_as_it_polls_is_not_skipped(tmp_path):
    text = """
        if rank:
            for _ in range(500): comm.recv()
            comm.send(1, 0)
        else:
            while not comm.Iprobe(): comm.send(1, 1)
        """
    passes(tmp_path, text)


def test_a_loop_that_counts_its_polls_keeps_its_timeout(tmp_path):
    text = "polls = 0\nwhile not comm.Iprobe() and MPI.Wtime() < 0.01: polls += 1\n"
    assert passes(tmp_path, text + "assert abs(polls - 10_000) < 3", 1).findings == []


@pytest.mark.parametrize(
    "start",
    [
        "def tick():\n t = threading.Timer(60, tick); t.daemon = True; t.start()\ntick()",
        "def beat():\n while True: log.append(time.time()); time.sleep(1)\n"
        "log = []; threading.Thread(target=beat, daemon=True).start()",
    ],
)
def test_a_daemons_heartbeat_hides_no_deadlock(tmp_path, start):
    text = f"import threading, time\n{start}\ncomm.recv(source=1 - rank)"
    assert run_text(tmp_path, text).outcome == "deadlock"


def test_a_daemon_that_counts_its_beats_may_still_send(tmp_path):
    text = """
        import threading, time
        def beat():
            for _ in range(5000): time.sleep(1)
            comm.send(1, rank)
        threading.Thread(target=beat, daemon=True).start()
        comm.recv()
        """
    assert passes(tmp_path, text, 1).time == pytest.approx(5000, abs=0.01)


def test_a_rank_that_sleeps_and_polls_does_not_outlive_a_failure_for_ever(tmp_path):
    text = """
        import time
        if rank: raise ValueError
        log = []
        while not comm.iprobe(): log.append(time.time()); time.sleep(1)
        """
    assert run_text(tmp_path, text).outcome == "exception"


@pytest.mark.parametrize("compute", [0.0, 1.0])
def test_a_spin_on_a_variable_ends_when_a_thread_sets_it(tmp_path, compute):
    text = """
        import threading, time
        done = False
        def work():
            global done
            time.sleep(5); done = True
        threading.Thread(target=work).start()
        while not done: pass
        """
    assert passes(tmp_path, text, 1, compute=compute).time == pytest.approx(5, rel=0.01)


def test_a_spin_ends_if_its_own_compute_outlasts_the_thread_that_sets_the_flag(tmp_path):
    text = """
        import threading
        flag = []
        threading.Timer(5, flag.append, [1]).start()
        while not flag: pass
        """
    assert passes(tmp_path, text, 1, compute=1000.0).time >= 5


def test_work_until_a_thread_says_stop_lets_that_thread_run(tmp_path):
    text = """
        import threading
        stop, total = [], [0]
        threading.Timer(0.1, stop.append, [1]).start()
        while not stop: total[0] += 1
        """
    assert passes(tmp_path, text, 1, compute=1.0).time >= 0.1


def test_a_spin_on_memory_is_reported_and_lets_the_writer_run(tmp_path):
    text = """
        import threading
        flag = []
        threading.Timer(1, flag.append, [1]).start()
        while not flag: pass
        """
    (finding,) = passes(tmp_path, text, ranks=1).findings
    assert (finding.kind, finding.places[0].line) == ("memory-spin", 5)


def test_a_spin_on_memory_that_nobody_writes_is_a_deadlock(tmp_path):
    assert run_text(tmp_path, "flag = [0]\nwhile not flag[0]: pass", 1).outcome == "deadlock"


def test_a_look_at_a_loop_keeps_none_of_its_variables_alive(tmp_path):
    passes(
        tmp_path,
        """
        import time, weakref
        class Block: pass
        def wait():
            block, request = Block(), comm.irecv()
            seen = weakref.ref(block)
            while not request.Test(): pass
            del block
            assert seen() is None
        if rank: time.sleep(1); comm.send(1, 0)
        else: wait()
        """,
    )

import builtins
import datetime
import gc
import io
import logging
import os
import queue
import random
import signal
import sys
import threading
import time
import warnings
import weakref

import numpy as np
import pytest
from processes import passes, run_function, run_text

from dryrank.errors import InputError

SETTINGS = {
    "umask": ("os.umask(rank)", "os.umask(0) == rank"),
    "gc": ("rank and gc.disable()", "gc.isenabled() != rank"),
    "sys": ("sys.tracebacklimit = rank", "sys.tracebacklimit == rank"),
    "builtins": ("rank and setattr(builtins, 'x', 1)", "hasattr(builtins, 'x') == rank"),
    "unset": ("rank and os.environ.pop('PATH')", "('PATH' in dict(os.environ)) != rank"),
    "host": (
        "",
        "socket.gethostname() == platform.node() == MPI.Get_processor_name() == f'node{rank}'",
    ),
    "disable": ("logging.disable(50 * rank)", "logging.getLogger('a').isEnabledFor(40) != rank"),
    "level": (
        "logging.getLogger('a').setLevel(10 + rank)",
        "logging.getLogger('a.b').isEnabledFor(10) != rank",
    ),
    "tmpdir": (
        "os.environ['TMPDIR'] = d = tempfile.mkdtemp(dir=sys.path[0])",
        "tempfile.gettempdir() == d",
    ),
    "modules": ("from sys import modules", "modules['__main__'].rank == rank"),
    "system": (
        "os.environ['N'] = str(rank)",
        "os.system('exit $((N + PMI_SIZE))') >> 8 == rank + 2",
    ),
}


@pytest.mark.parametrize(("change", "check"), SETTINGS.values(), ids=SETTINGS)
def test_a_setting_belongs_to_one_rank(tmp_path, change, check):
    modules = "builtins, gc, logging, os, platform, socket, sys, tempfile"
    passes(tmp_path, f"import {modules}\ngot = []\n{change}\ncomm.Barrier()\nassert {check}")


def test_a_rank_that_changes_nothing_costs_nothing_at_a_switch(tmp_path):
    passes(
        tmp_path,
        """
        import logging, os, random, sys, time, numpy
        from dryrank.ranks.shared.process import current
        print(sys.argv, os.environ["PMI_RANK"], random.random(), numpy.random.rand(), time.time())
        logging.basicConfig(level=10)
        assert not current().has_state
        """,
    )


def test_lines_from_different_ranks_do_not_mix(tmp_path, capsys):
    passes(tmp_path, "print(rank, end=' '); comm.Barrier(); print('done'); print(end='.')")
    assert sorted(capsys.readouterr().out.replace(".", "").splitlines()) == ["0 done", "1 done"]


def test_reopening_standard_output_leaves_it_open_for_the_others(tmp_path, capfd):
    text = """
        import sys
        sys.stdout = open(sys.stdout.fileno(), "w")
        rank and comm.recv()
        print(rank)
        rank or comm.send(0, 1)
        """
    passes(tmp_path, text)
    os.write(1, b"host\n")
    assert capfd.readouterr().out == "0\n1\nhost\n"


def test_only_the_first_rank_has_input(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("a\nb\n"))
    passes(tmp_path, "import sys; assert (list(sys.stdin) if rank else input()) == ['a', []][rank]")


def test_a_file_left_open_is_written_when_its_rank_ends(tmp_path):
    text = """
        def keeps_the_globals_alive(): ...
        log = open(__file__ + str(rank), "w")
        log.write("kept")
        """
    passes(tmp_path, text)
    assert (tmp_path / "main.py1").read_text() == "kept"


def test_a_temporary_directory_lasts_as_long_as_its_own_rank(tmp_path, monkeypatch):
    monkeypatch.setattr(weakref.finalize, "_registered_with_atexit", False)
    text = """
        import os, sys, tempfile, time
        class Keeper: directory = tempfile.TemporaryDirectory(dir=sys.path[0])
        time.sleep(rank)
        assert os.path.isdir(Keeper.directory.name)
        """
    passes(tmp_path, text)
    assert os.listdir(tmp_path) == ["main.py"] and not weakref.finalize._shutdown


def test_os_exit_ends_one_rank_without_its_handlers(tmp_path, capsys):
    text = """
        import atexit, os
        atexit.register(print, "handler", rank)
        try:
            rank and os._exit(3)
        finally:
            print("finally", rank)
        """
    assert run_text(tmp_path, text).exit_status == 3
    assert "1" not in capsys.readouterr().out


def test_a_ranks_excepthook_may_abort(tmp_path):
    text = "import sys; sys.excepthook = lambda *_: comm.Abort(7); rank and 1 / 0; comm.recv()"
    result = run_text(tmp_path, text)
    assert "ZeroDivisionError" in result.errors[0] and result.outcome != "deadlock"


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("call", ["os.fork()", "multiprocessing.Pool(1)", "signal.alarm(1)"])
def test_what_needs_a_real_process_is_refused_with_the_cure(tmp_path, call):
    result = run_text(tmp_path, f"import os, multiprocessing, signal; {call}", ranks=1)
    assert "run with --isolation process" in result.errors[0]
    assert "unsupported" in [finding.kind for finding in result.findings]


def test_exit_handlers_run_after_an_exception_and_cannot_hide_it(tmp_path, capsys):
    text = """
        import atexit, weakref
        atexit.register(comm.recv)
        atexit.register(print, "handler")
        weakref.finalize(MPI, print, "finalizer")
        1 / 0
        """
    result = run_text(tmp_path, text, ranks=1)
    assert capsys.readouterr().out.split() == ["finalizer", "handler"]
    assert (result.outcome, result.exit_status) == ("exception", 1)
    assert "ZeroDivisionError" in result.errors[0]


def test_unseeded_generators_differ_by_rank_and_repeat_by_seed():
    def draw():
        generators = (random, random.Random(), np.random, np.random.default_rng())
        return [generator.random() for generator in generators]

    first, again, other = (run_function(draw, seed=seed).results for seed in (1, 1, 2))
    assert first == again
    assert len({value for rank in first + other for value in rank}) == 16


def test_libraries_draw_from_the_ranks_global_generators(tmp_path):
    passes(
        tmp_path,
        """
        import random, statistics, numpy as np
        np.random.seed(rank), random.seed(rank)
        comm.Barrier()
        assert np.random.mtrand._rand.rand() == np.random.RandomState(rank).rand()
        assert statistics.NormalDist().samples(1) == statistics.NormalDist().samples(1, seed=rank)
        """,
    )


def snapshot():
    modules = (sys, os, time, random, np.random, builtins, threading, queue, warnings, signal, gc)
    classes = (logging.Logger, threading.Thread, random.Random, datetime.datetime)
    return (
        [{name: id(value) for name, value in vars(each).items()} for each in modules + classes],
        (type(sys), type(builtins), os.getcwd(), dict(os.environ), sys.argv[:], sys.path[:]),
        (sys.meta_path[:], warnings.filters[:], logging.root.handlers[:], gc.callbacks[:]),
        (random.getstate(), np.random.get_state()[1].tolist(), sys.getrecursionlimit()),
        (signal.getsignal(signal.SIGINT), sys.modules["__main__"], len(os.listdir("/dev/fd"))),
    )


MESS = """
    import builtins, logging, os, random, sys, threading, warnings, numpy as np
    os.chdir("/"), sys.path.append("x"), sys.argv.append("x"), sys.setrecursionlimit(500)
    random.seed(1), np.random.seed(1), logging.basicConfig(), warnings.simplefilter("error")
    os.environ["X"] = builtins.x = sys.x = "x"
    sys.stdout = open(os.devnull, "w")
    os.dup2(sys.stdout.fileno(), 2)
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    comm.Barrier()
    """


@pytest.mark.parametrize("ending", ["pass", "rank and 1 / 0", "comm.recv()", "comm.Abort(1)"])
def test_a_run_leaves_the_interpreter_as_it_was(tmp_path, ending):
    run_text(tmp_path, MESS + ending)
    gc.collect()
    before = snapshot()
    run_text(tmp_path, MESS + ending)
    gc.collect()
    assert snapshot() == before


def test_nothing_keeps_a_failed_runs_data_alive():
    references = []

    def fail():
        from mpi4py import MPI

        data = np.zeros(3)
        references.append(weakref.ref(data))
        print(time.time(), logging.getLogger("x").handlers)
        return MPI.COMM_WORLD.recv() if MPI.COMM_WORLD.rank else 1 / 0

    run_function(fail)
    gc.collect()
    assert [reference() for reference in references] == [None, None]


def test_a_rank_cannot_swallow_ctrl_c(tmp_path):
    text = """
        import _thread
        try:
            _thread.interrupt_main()
            sum(n for n in range(1000))
        except BaseException:
            pass
        """
    with pytest.raises(KeyboardInterrupt):
        run_text(tmp_path, text)


def test_a_run_inside_a_run_is_refused():
    def nested():
        with pytest.raises(InputError, match="running already"):
            run_function(print)
        return True

    assert run_function(nested).results == [True, True]


def test_the_timer_leaves_a_programs_own_parse_alone(tmp_path):
    text = """
        import _thread, ast, gc, signal
        def tick(phase, _):
            _thread.interrupt_main(signal.SIGVTALRM)
        gc.set_threshold(1000)
        gc.collect(0)
        gc.callbacks.append(tick)
        try:
            ast.parse("x = [1];" * 1000)
        finally:
            gc.callbacks.remove(tick)
        """
    passes(tmp_path, text, ranks=1)

import copyreg
import json
import os
import shlex
from pathlib import Path

import pytest
from compiled import needs_processes
from processes import PREAMBLE, write

import dryrank
from dryrank.cli.main import execute
from dryrank.ranks.process import library


@pytest.fixture
def call(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))

    def run(line, text):
        Path("a.py").write_text(PREAMBLE + text)
        status = execute([*shlex.split(line), "--json", "-", "a.py"])
        out, err = capfd.readouterr()
        return status, out and json.loads(out), err

    return run


@pytest.mark.parametrize("command", ["run", "check", "scale"])
@pytest.mark.parametrize(
    ("text", "isolation"),
    [("import math", "shared"), pytest.param("import signal", "process", marks=needs_processes)],
)
def test_every_command_says_what_it_chose_and_why(call, command, text, isolation):
    status, fields, said = call(f"{command} -n 2", f"{text}; comm.Barrier()")
    assert (status, fields["isolation"]) == (0, isolation)
    assert ("since a.py:2 imports signal" in " ".join(said.split())) == (isolation == "process")


@needs_processes
def test_map_runs_its_program_as_asked(call):
    text = "import os; assert comm.sendrecv(os.getpid(), 1 - rank) < 1 << 22"
    assert call("map -n 2 --isolation process", text)[0] == 0
    assert call("map -n 2", text)[0] == 2


@pytest.mark.parametrize("command", ["run", "check"])
def test_a_replay_repeats_a_choice_that_was_asked_for(call, command):
    for option in ("", "--isolation shared"):
        _, fields, _ = call(f"{command} -n 2 {option}", "comm.recv()")
        assert ("--isolation shared" in fields["findings"][0]["replay"]) == bool(option)


def test_sharing_against_a_doubt_says_so(call):
    _, fields, _ = call("run -n 2 --isolation shared", "import signal")
    assert fields["isolation_reason"] == "as asked, although a.py:2 imports signal"


def test_without_the_library_a_program_that_needs_processes_is_refused(call, monkeypatch):
    monkeypatch.setattr(library, "LIBRARY", Path("absent"))
    status, _, said = call("run -n 2", "import signal")
    assert status == 2 and "a.py:2 imports signal" in said and "--isolation shared" in said


@needs_processes
def test_processes_that_will_not_fit_are_refused_with_the_reason(call):
    status, _, said = call("run -n 1000000", "import signal")
    assert status == 2 and "a.py:2 imports signal" in said and "--isolation shared" in said


@needs_processes
def test_a_collection_is_a_full_one_of_the_ranks_own_objects(call):
    text = """if True:
        import gc
        class Cycle:
            def __del__(self): finalized.append(comm.rank)
        finalized, cycle = [], Cycle()
        cycle.itself = cycle
        gc.collect()
        del cycle
        comm.Barrier()
        gc.collect()
        assert finalized == [rank]
        """
    assert call("run -n 2", text)[0] == 0


@needs_processes
def test_ranks_can_meet_at_a_named_pipe(call):
    os.mkfifo("pipe7")
    text = "f = open(f'pipe{5 + comm.size}', 'rw'[rank]); (f.close if rank else f.read)()"
    status, fields, _ = call("run -n 2", text)
    assert (status, fields["isolation_reason"]) == (0, "since a.py:2 may use the named pipe pipe7")


LOADS = "import pickle; pickle.loads({!r})".format
BREACHES = {
    "the program imports click": LOADS(b"cclick\nContext\n."),
    "the program imports jinja2": LOADS(b"cjinja2\nTemplate\n."),
    "unseen.py:1 imports signal": LOADS(b"cunseen\nsignal\n."),
    "changed json.JSONEncoder.indent": (
        "import json\ndef tune(kind): kind.indent = rank\ntune(json.JSONEncoder)"
    ),
    "changed math.tag": "import math, sys\nsys.modules['math'].tag = rank",
}


@pytest.mark.parametrize("command", ["run", "check"])
@pytest.mark.parametrize(("words", "text"), BREACHES.items(), ids=BREACHES)
def test_what_the_text_did_not_show_fails_the_run_with_the_cure(call, command, words, text):
    write(Path(), {"unseen.py": "import signal"})
    status, fields, said = call(f"{command} -n 2", text)
    first = fields["findings"][0]
    assert (status, fields["isolation"], first["kind"]) == (1, "shared", "isolation")
    assert words in first["message"] and "--isolation process" in said


def test_an_unknown_isolation_is_refused():
    with pytest.raises(dryrank.InputError, match="did you mean 'process'"):
        dryrank.run(os.getpid, 1, isolation="processes")


def test_a_way_to_pickle_that_a_hosts_library_has_registered_is_not_the_ranks(call, monkeypatch):
    def reduce(error):
        return ValueError, ("the host's",)

    reduce.__module__ = "a_library"
    monkeypatch.setitem(copyreg.dispatch_table, ValueError, reduce)

    status, result, _ = call("run -n 2", "assert comm.allgather(ValueError(1))[1].args == (1,)")

    assert (status, result["isolation"]) == (0, "shared")
    assert copyreg.dispatch_table[ValueError] is reduce

from pathlib import Path

import pytest
from compiled import needs_processes

import dryrank

CORPUS = Path(__file__).parents[1] / "corpus"


def programs(folder):
    paths = sorted((CORPUS / folder).glob("*.py"))
    return pytest.mark.parametrize("program", paths, ids=lambda path: path.stem)


def check(program, capfd, **options):
    run = dryrank.run(program, ranks=4, compute="off", **options)
    assert (run.outcome, run.exit_status, run.findings) == ("finished", 0, []), str(run)
    assert capfd.readouterr().out == program.with_suffix(".out").read_text()
    return run.isolation


@programs("programs")
def test_a_program_shares_the_interpreter_and_prints_what_it_prints_under_mpich(program, capfd):
    has_children = "subprocess" in program.read_text()
    assert check(program, capfd, isolation="shared" if has_children else "auto") == "shared"


@needs_processes
@programs("processes")
def test_a_program_that_needs_processes_gets_them_unasked(program, capfd):
    assert check(program, capfd) == "process"

"""What all commands promise: limits, and outputs that are whole or absent."""

import resource
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from dryrank.cli.main import COMMANDS, dryrank, execute

SEEDS = Path(__file__).parents[2] / "fuzz/seeds"
HUGE = 10**12
# For each command: its options, and what follows them.
CALLS = {
    "run": ("-n 2", "a.py"),
    "check": ("-n 2", "a.py"),
    "scale": ("-n 1", "a.py"),
    "compare": ("", "run.json run.json"),
    "replay": ("", "replay.goal"),
    "calibrate": ("", "benchmark.osu"),
    "machines": ("", "machine.toml"),
    "network": ("", "network.csv"),
    "collectives": ("-n 2", "bcast"),
    "graph": ("-n 2", "tasks.dot"),
    "map": ("-n 2", "tasks.dot"),
    "model": ("pipeline -n 2 --depth 2", ""),
}
FILES = {"--trace": ["out.json", "out.goal", "out.otf2"]}


def outputs(name):
    """The options that write a file, as the command itself declares them."""
    command = dryrank.get_command(None, name)
    command = command.commands["pipeline"] if name == "model" else command
    for option in command.params:
        if getattr(option.callback, "__name__", "") in ("writable", "_trace_path"):
            hosts = "--hosts n[1-2] " * (option.opts[0] == "--rank-file")
            yield from (
                (hosts + option.opts[0], file) for file in FILES.get(option.opts[0], ["out"])
            )


@pytest.fixture
def call(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(SEEDS, tmp_path / "work"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    Path("a.py").write_text("from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n")
    return lambda line: (execute(shlex.split(line)), capsys.readouterr().err)


def with_output(name, option, path):
    return f"{name} {CALLS[name][0]} {option} {path} {CALLS[name][1]}"


@pytest.mark.parametrize("name", COMMANDS)
def test_an_unwritable_output_is_refused_before_any_input_is_read(call, name):
    for file in Path().iterdir():
        file.unlink()
    for option, file in outputs(name):
        Path(f"loop-{file}").unlink(missing_ok=True)
        Path(f"loop-{file}").symlink_to(f"loop-{file}")
        for path in (f"absent/{file}", "x" * 300 + file, f"loop-{file}", f"/dev/fd/99{file}"):
            status, said = call(with_output(name, option, path))
            assert (status, said[:22]) == (2, "dryrank: cannot write "), (option, path, said)


@contextmanager
def disk_with_room_for(size):
    earlier = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, earlier[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, earlier)


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"scale"}))
def test_an_output_that_does_not_fit_leaves_the_old_file_and_nothing_else(call, name):
    for option, file in outputs(name):
        Path(file).write_text("old")
        before = sorted(Path().iterdir())
        with disk_with_room_for(2):
            status, said = call(with_output(name, option, file))
        assert status == 2 and f"cannot write {file}" in said, (option, said)
        assert sorted(Path().iterdir()) == before and Path(file).read_text() == "old"
        Path(file).unlink()


@pytest.mark.parametrize(
    "line",
    [
        "graph tasks.json --json ./tasks.json",
        "replay replay.goal --trace=replay.goal",
        "calibrate benchmark.osu -obenchmark.osu",
        "run -n 2 --set topology=network.csv --report network.csv a.py",
    ],
)
def test_an_output_may_not_replace_an_input(call, line):
    status, said = call(line)
    assert status == 2 and "would overwrite" in said


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_whose_name_was_forgotten_replaces_no_input(call, name):
    inputs = ["benchmark.osu", "tasks.json", "tasks.dot", "network.edges", "replay.txt", "a.out"]
    shutil.copy(shutil.which("true"), "a.out")
    for option, _ in outputs(name):
        for file in ["tasks.json"] if option == "--trace" else inputs:
            before = Path(file).read_bytes()
            status, said = call(with_output(name, option, file))
            assert status == 2 and f"would overwrite {file}" in said, (option, said)
            assert Path(file).read_bytes() == before


@pytest.mark.parametrize("name", COMMANDS)
def test_an_output_replaces_an_earlier_one_under_any_name(call, name):
    for number, (option, file) in enumerate(outputs(name)):
        line = with_output(name, option, f"{number}{file}")
        assert call(line)[0] == call(line)[0], option


def test_one_output_that_fails_does_not_cost_the_other(call):
    assert call("machines --json /dev/full --report page.html")[0] == 2
    assert Path("page.html").read_text().rstrip().endswith("</html>")


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name} -n {HUGE} {CALLS[name][1]}" for name in CALLS if CALLS[name][0][:2] == "-n"),
        "run -n 1048576 a.py : -n 1 a.py",
        "run -n 2 --machine hypercube:90 a.py",
        f"run -n 2 --machine torus:{HUGE}x{HUGE} a.py",
        f"run -n 2 --set topology=fat-tree:{HUGE} a.py",
        f"scale -n 1..{HUGE} a.py",
        "replay replay.goal --machine hypercube:90",
        "machines hypercube:90",
        "calibrate benchmark.osu --set topology=hypercube:90",
        "network hypercube:90",
        f"network ring -n {HUGE}",
        "network hypercube:24 --traffic transpose",
        "network hypercube:24 --embed ring:8",
        "network ring:64 --permutation all",
        "collectives bcast -n 2 --size 1000TiB",
        "map -n 2 --rank-file out --hosts n[0-99999999999] a.py",
        f"model logp-broadcast -P {HUGE} -L 6 -o 2 -g 4",
        f"model logp-sum -P 8 -L 6 -o 2 -g 4 -T {HUGE}",
        f"model pipeline -n {HUGE} --depth 2",
        f"model pipeline -n 2 --depth {HUGE}",
        f"model core --depths {HUGE} -n 2",
        f"model devices --peaks 1,2 -n {HUGE}",
        f"model amdahl --serial 0.1 -n {HUGE}",
        f"model switching --hops {HUGE}",
        f"model bus -P 2 --accesses {HUGE}",
        f"model vlsi -n {HUGE}",
        f"model bsp -n {HUGE}",
        f"model matmul -n {HUGE}",
        f"model fir --ranks {HUGE}",
    ],
)
def test_a_call_past_a_limit_is_refused(call, line):
    status, said = call(line)
    assert status == 2 and any(word in said for word in ("limit", "most", "may have", "between")), (
        said
    )


def test_replay_takes_the_options_of_run(call):
    assert call("replay replay.goal --strict --compute 0.5")[0] == 0
    status, complaint = call("replay replay.goal --compute of")
    assert status == 2 and "did you mean 'off'" in complaint


def test_an_output_may_not_replace_a_file_that_the_script_names(call):
    Path("settings.json").write_text('{"steps": 3}')
    Path("reads.py").write_text('open("settings.json").close()')

    status, said = call("run -n 1 --json settings.json reads.py")

    assert status == 2 and "would overwrite settings.json" in said
    assert Path("settings.json").read_text() == '{"steps": 3}'

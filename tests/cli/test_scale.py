import csv
import json
import os
import random
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from real_mpi import DRYRANK

import dryrank
from dryrank.analysis.scaling import Point, curve
from dryrank.api.scale import rank_counts
from dryrank.cli.main import execute
from dryrank.sweep import local
from dryrank.sweep.arguments import sets_size

# A tenth of the work is serial. Each run that starts adds its rank count to the file `started`.
PROGRAM = """\
import os, sys, dryrank, helper
from mpi4py import MPI
rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
if rank == 0:
    with open("started", "a") as log:
        print(size, file=log)
with open("input.txt") as file:
    work = float(file.read()) * helper.WORK * float(sys.argv[1] if sys.argv[1:] else 1)
if os.path.exists(f"trouble{size}"):
    helper.trouble()
dryrank.compute(work * (0.1 + 0.9 / size))
print("the program's own output")
"""
HELPER = "import os, sys\nWORK = 10\ndef trouble():\n    {}\n"


def amdahl(ranks, share=0.1):
    return ranks / (share * ranks + 1 - share)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("DRYRANK_WRITABLE", str(tmp_path))  # the runs tell that they have started
    Path("app.py").write_text(PROGRAM)
    Path("helper.py").write_text(HELPER.format("raise KeyError('no such thing')"))
    Path("input.txt").write_text("1")


def scale(line):
    status = execute(shlex.split(f"scale --compute off --json out.json {line}"))
    return status, json.loads(Path("out.json").read_text())


def started():
    counts = sorted(map(int, Path("started").read_text().split()))
    Path("started").unlink()
    return counts


def test_a_known_serial_share_gives_amdahls_curve(capfd):
    status, sweep = scale("-n 1..16 --efficiency 75% app.py")

    assert status == 0
    assert [run["ranks"] for run in sweep["runs"]] == [1, 2, 4, 8, 16]
    for run in sweep["runs"]:
        n = run["ranks"]
        assert run["time"] == pytest.approx(1 + 9 / n)
        assert run["speedup"] == pytest.approx(amdahl(n))
        assert run["efficiency"] == pytest.approx(amdahl(n) / n)
        assert run["core_hours"] == pytest.approx((n + 9) / 3600)
    assert (sweep["serial_fraction"], sweep["speedup_limit"]) == pytest.approx((0.1, 10))
    assert sweep["largest_efficient"] == 4
    out = capfd.readouterr().out
    assert out.startswith("keeps 75% efficiency up to 4 ranks")
    assert "own output" not in out
    assert "o cluster" in out


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("weak", [False, True])
def test_the_fit_returns_the_share_wherever_the_sweep_starts(seed, weak):
    rng = random.Random(seed)
    share = rng.choice([0, 1, 10 ** rng.uniform(-6, 0)])
    counts = rng.sample(range(2, 5000), rng.randint(2, 6))
    runs = [Point(ranks=n, time=3 * (n if weak else 1) / amdahl(n, share)) for n in counts]

    fitted = curve("", runs, weak, 0.7)

    assert fitted.serial_fraction == pytest.approx(share, rel=1e-6, abs=0)
    assert fitted.fit.misfit < 1e-9
    assert (fitted.runs[0].speedup, fitted.runs[0].efficiency) == (min(counts), 1)


def test_the_share_stays_between_none_and_all():
    def fit(*times):
        runs = [Point(ranks=2**k, time=t) for k, t in enumerate(times)]
        return curve("", runs, False, 0.7).serial_fraction

    assert (fit(8, 3, 1), fit(1, 2, 4), fit(1), fit(0, 1, 2)) == (0, 1, None, None)


def test_the_rank_count_in_an_argument_makes_scaling_weak():
    _, weak = scale("-n 1,3 app.py {n}")
    _, strong = scale("-n 1,3 --strong app.py {n}")

    assert [run["time"] for run in weak["runs"]] == pytest.approx([10, 12])
    assert weak["runs"][1]["efficiency"] == pytest.approx(10 / 12)
    assert weak["runs"][1]["speedup"] == pytest.approx(amdahl(3))
    assert strong["runs"][1]["speedup"] == pytest.approx(10 / 12)


def test_the_rank_count_in_a_name_makes_scaling_weak_only_for_an_input():
    Path("mesh1.h5").touch(), Path("mesh2.h5").touch()

    assert scale("-n 1 app.py 1 --out results/{n}.h5")[1]["scaling"] == "strong"
    assert sets_size(["--mesh=mesh{n}.h5"], [1, 2]) and sets_size(["mesh{n}"], [1, 2])
    assert not sets_size(["mesh{n}.h5"], [1, 2, 4])


def test_a_closure_runs_on_machines_side_by_side():
    size = 1000

    def send():
        from mpi4py import MPI

        comm = MPI.COMM_WORLD
        if comm.rank < 2:
            comm.Send(bytes(size), 1) if comm.rank == 0 else comm.Recv(bytearray(size), 0)

    machines = [dryrank.Machine("ring", ts=ts, th=0, tw="1us") for ts in ("1ms", "5ms")]
    sweep = dryrank.scale(send, [2, 4], machine=machines, compute="off")

    assert [run.time for run in sweep.runs] == pytest.approx([2e-3, 2e-3, 6e-3, 6e-3])
    assert "ts='1ms'" in str(sweep).splitlines()[0]
    assert "<svg" in sweep._repr_html_()


@pytest.mark.parametrize(
    ("trouble", "outcome", "words"),
    [
        ("raise KeyError('no such thing')", "exception", "no such thing"),
        ("sys.exit('too many')", "failed", "too many"),
        (
            "import ctypes; ctypes.CDLL(None).kill(ctypes.CDLL(None).getpid(), 9)",
            "crashed",
            "memory",
        ),
        ("import ctypes; ctypes.CDLL(None)._exit(0)", "crashed", "ended early"),
    ],
)
def test_a_failed_run_loses_no_others(trouble, outcome, words):
    Path("helper.py").write_text(HELPER.format(trouble))
    Path("trouble2").touch()

    status, sweep = scale("-n 1,2,4 -j 2 --isolation shared app.py")

    assert status == 1
    assert [run["time"] for run in sweep["runs"]] == pytest.approx([10, None, 3.25])
    assert sweep["runs"][1]["outcome"] == outcome
    assert words in sweep["runs"][1]["error"]
    assert sweep["serial_fraction"] == pytest.approx(0.1)


def test_a_second_attempt_runs_what_failed_and_a_complete_sweep_is_forgotten():
    Path("trouble2").touch()
    scale("-n 1,2,4 -j 1 app.py")
    assert started() == [1, 2, 4]

    Path("trouble2").unlink()
    status, sweep = scale("-n 1,2,4 app.py")
    assert (status, started(), sweep["resumed"]) == (0, [2], 2)

    scale("-n 1,2,4 app.py")
    assert started() == [1, 2, 4]


@pytest.mark.parametrize(("work", "doubted"), [("1", True), ("{n}", False)])
def test_a_weak_sweep_whose_problem_does_not_grow_says_so(work, doubted, capfd):
    _, sweep = scale(f"-n 1,2 --weak app.py {work}")

    assert sweep["scaling"] == "weak"
    assert ("--strong" in "".join(capfd.readouterr())) == doubted


def edit(name, old, new):
    """Keeping the size and the time of modification."""
    before = os.stat(name)
    Path(name).write_text(Path(name).read_text().replace(old, new))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "program": lambda _: edit("app.py", "0.9", "0.8"),
    "helper": lambda _: edit("helper.py", "10", "20"),
    "input": lambda _: edit("input.txt", "1", "2"),
    "machine file": lambda _: edit("m.toml", "1us", "2us"),
    "new module": lambda _: Path("optional.py").touch(),
    "environment": lambda monkeypatch: monkeypatch.setenv("GRID", "2"),
    "argument": lambda _: "app.py 2",
    "setting": lambda _: "--set th=1us app.py",
    "seed": lambda _: "--seed 1 app.py",
    "file tested for": lambda _: Path("trouble1").touch(),
    "fresh": lambda _: "--fresh app.py",
}


@pytest.mark.parametrize("change", CHANGES)
def test_no_run_is_reused_after_a_change(change, monkeypatch):
    Path("m.toml").write_text('format = 1\nbase = "ring"\nts = "1us"\n')
    Path("trouble2").touch()
    scale("-n 1,2 --machine m.toml -j 1 app.py")
    assert len(list(Path("cache").rglob("*.json"))) == 1

    _, sweep = scale(f"-n 1 --machine m.toml {CHANGES[change](monkeypatch) or 'app.py'}")

    assert (sweep["resumed"], started()) == (0, [1, 1, 2])


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_resumes(stop):
    Path("helper.py").write_text(HELPER.format("while os.path.exists('trouble4'): pass"))
    Path("trouble4").touch()
    Path("started").touch()
    command = [*DRYRANK, *shlex.split("scale -n 1..4 -j 1 --compute off --json - app.py")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as sweep:
        while "4" not in Path("started").read_text() and sweep.poll() is None:
            time.sleep(0.02)
        os.killpg(sweep.pid, stop)
        complaint = sweep.stderr.read().decode()
    assert stop == signal.SIGKILL or (sweep.returncode == 130 and "after 2 of 3" in complaint)
    assert started() == [1, 2, 4]

    Path("trouble4").unlink()
    resumed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    assert started() == [4]
    assert [run["time"] for run in resumed["runs"]] == pytest.approx([10, 5.5, 3.25])


def test_runs_take_turns_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(local, "MEMORY_SHARE", 0)
    together = []
    start = local._Pool._start

    def counting(pool, job):
        together.append(len(pool.running))
        start(pool, job)

    monkeypatch.setattr(local._Pool, "_start", counting)
    scale("-n 1..8 -j 2 app.py")

    assert together == [0, 1, 0, 0]


def test_a_csv_cell_that_looks_like_a_formula_stays_text():
    Path("=1+1.toml").write_text('format = 1\nbase = "ring"\n')

    scale("-n 1,2 --machine =1+1.toml --csv out.csv app.py")

    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [(row["machine"], float(row["time"])) for row in rows] == [
        ("'=1+1.toml", 10),
        ("'=1+1.toml", 5.5),
    ]


def test_two_dots_double():
    assert rank_counts("1..8, 6,4") == [1, 2, 4, 6, 8]
    assert rank_counts("3..20") == [3, 6, 12]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("app.py", "Missing option '-n'"),
        ("-n 0..4 app.py", "above zero"),
        ("-n 8..2 app.py", "2..8"),
        ("-n 1-4 app.py", "1..4096"),
        ("-n 1..99999999999 app.py", "limit"),
        ("-n 1,2 ap.py", "app.py"),
        ("-n 1..32 --machine torus:4x4 app.py", "16"),
        ("-n 1,2 --machine ring --machine ring app.py", "twice"),
        ("-n 1,2 --efficiency 70 app.py", "0.7"),
        ("-n 1,2 -j 0 app.py", "above zero"),
        ("-n 1,2 app.py : -n 2 app.py", "one program"),
    ],
)
def test_a_wrong_call_is_refused_before_any_run(line, words, capfd):
    assert execute(["scale", *line.split()]) == 2
    assert words in capfd.readouterr().err
    assert not Path("started").exists()


def local_cluster(workers):
    return pytest.importorskip("distributed").LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


@pytest.mark.parametrize("ending", ["Ctrl-C", "the last worker"])
def test_a_run_on_dask_ends_with_its_sweep_or_its_worker(ending):
    Path("helper.py").write_text(HELPER.format("while os.path.exists('trouble1'): pass"))
    Path("trouble1").touch()
    with local_cluster(1) as cluster:
        line = f"scale -n 1 --compute off --scheduler {cluster.scheduler_address} app.py"
        with subprocess.Popen([*DRYRANK, *line.split()], stderr=subprocess.PIPE) as sweep:
            while not Path("started").exists() and sweep.poll() is None:
                time.sleep(0.02)
            [run] = [
                c for c in psutil.Process().children() if "dryrank.sweep.cluster" in c.cmdline()
            ]
            if ending == "the last worker":
                cluster.scale(0)
                assert b"the last worker has gone, with 1 run left" in sweep.stderr.readline()
            sweep.send_signal(signal.SIGINT)
            assert sweep.wait() == 130
        while run.is_running():
            time.sleep(0.02)


def test_a_sweep_runs_on_a_dask_scheduler_with_two_workers():
    Path("helper.py").write_text(HELPER.format("import ctypes; ctypes.CDLL(None)._exit(3)"))
    Path("trouble8").touch()
    share = 0.25

    def work():
        from mpi4py import MPI

        dryrank.compute(share + (1 - share) / MPI.COMM_WORLD.size)

    with local_cluster(2) as cluster:
        address = cluster.scheduler_address
        status, sweep = scale(f"-n 1..8 --isolation shared --scheduler {address} app.py")
        executed = [worker.state.executed_count for worker in cluster.workers.values()]
        of_function = dryrank.scale(work, [2, 3], compute="off", scheduler=address)

    assert sorted(executed) == [2, 2]
    assert status == 1
    assert [run["time"] for run in sweep["runs"]] == pytest.approx([10, 5.5, 3.25, None])
    assert of_function.serial_fraction == pytest.approx(share)
    assert "helper" not in sys.modules

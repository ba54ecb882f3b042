import json
import random

import pytest
from bare_engine import simulate

from dryrank.api.calibration import calibrate_files
from dryrank.api.machine import Machine
from dryrank.cli.main import execute
from dryrank.errors import InputError

SIZES = [2**power for power in range(23)]


def plain(size):
    return 2e-6 + size / 5e9


def osu(time, sizes=SIZES):
    rows = "".join(f"{size:<10}{time(size) * 1e6:18.2f}\n" for size in sizes)
    return "# OSU MPI Latency Test v7.5\n# Datatype: MPI_CHAR.\n# Size  Avg Latency(us)\n" + rows


def osu_bw(gap):
    rows = "".join(f"{size:<10}{size / gap(size) / 1e6:18.2f}\n" for size in SIZES)
    return "# OSU MPI Bandwidth Test v5.9\n# Size  Bandwidth (MB/s)\n" + rows


def imb(time):
    rows = "".join(f"{s:13} 1000 {time(s) * 1e6:12.2f} {s / time(s) / 2**20:9.2f}\n" for s in SIZES)
    return (
        "# PingPong\n# Benchmarking PingPong\n# #processes = 2\n"
        f"  #bytes #repetitions t[usec] Mbytes/sec\n{rows}  8388608 time-out.; Time limit\n"
        "# Benchmarking Allreduce\n  #bytes #repetitions t_min t_max t_avg\n 8 1000 7.0 9.0 8.0\n"
    )


def bench_rows(time):
    return "".join(f"{s:10} {s / time(s) / 1e6:9.2f} | {time(s):.7e} ± 1e-07 20\n" for s in SIZES)


def bench_without_stats(time):
    return "# MPI PingPong Test\n" + "".join(f"{s} {s / time(s) / 1e6:.2f}\n" for s in SIZES)


def job_log(time):
    lines = osu(time).splitlines()
    lines.insert(9, "3 more processes have sent help message")
    return "\r\n".join(["Job 12 starts", *(f"0: {line}" for line in lines), "8388608    16"])


def cut_in_the_exponent(time):
    return bench_rows(time).rpartition("e-04")[0]


@pytest.fixture
def fit(tmp_path):
    def fit(*texts, local=()):
        paths = [tmp_path / f"run{number}.txt" for number in range(len(texts) + len(local))]
        for path, text in zip(paths, [*texts, *local], strict=True):
            path.write_bytes(text.encode())
        return calibrate_files(paths[: len(texts)], paths[len(texts) :])

    return fit


def ping_pong(machine, size, rounds=12):
    """The one-way time of the last round trip, as the simulation has it."""

    def program(me):
        for _ in range(rounds):
            start = me.task.clock
            for sender in (0, 1):
                me.send(1 - me.rank, size) if me.rank == sender else me.recv(sender)
        return (me.task.clock - start) / 2

    return simulate(program, machine.resolve(2)).results[0]


@pytest.mark.parametrize(
    "layout", [osu, imb, bench_rows, bench_without_stats, job_log, cut_in_the_exponent]
)
def test_every_suite_gives_the_same_latency_and_bandwidth(fit, layout):
    machine, _ = fit(layout(plain))

    assert ping_pong(machine, 0) == pytest.approx(2e-6, rel=0.01)
    assert machine.settings.get("bandwidth") == pytest.approx(5e9, rel=0.01)
    assert machine.settings.table("extra_latency") == {}


@pytest.mark.parametrize("seed", range(8))
def test_a_protocol_switch_is_found_through_noise(fit, seed):
    rng = random.Random(seed)
    latency, rate = rng.uniform(1, 30) * 1e-6, rng.uniform(5, 25) * 1e9
    limit = 2 ** rng.randrange(11, 15)

    def true(size):
        return 3 * latency + size / rate if size > limit else latency + 1.5 * size / rate

    machine, _ = fit(osu(lambda size: true(size) * rng.uniform(0.98, 1.02)))

    assert machine.settings.get("eager_limit") == limit
    for size in (8, 700, limit, 2 * limit, 100_000, 3_000_000):
        assert ping_pong(machine, size, 2) == pytest.approx(true(size), rel=0.07)


def test_a_burst_is_told_apart_from_a_faster_link(fit):
    real = Machine("line", ts=0, latency="100us", bandwidth="5MB/s", burst="8kB")

    machine, _ = fit(osu(lambda size: ping_pong(real, size)))

    assert machine.settings.get("bandwidth") == pytest.approx(5e6, rel=0.01)
    assert machine.settings.get("burst") == pytest.approx(8000, rel=0.05)


def test_streams_give_overheads_and_the_simulation_follows_the_fit(fit):
    def stepped(size):
        return plain(size) + (size > 200) * 1e-6 + min(size, 16384) / 2e9

    gaps = {size: max(1e-7, size / 5e9) for size in SIZES}
    many = "# OSU MPI Multiple Bandwidth / Message Rate Test v5.6\n# [ pairs: 8 ]\n"
    many += "".join(f"{size} {size / gap / 1e6:.2f} {1 / gap:.2f}\n" for size, gap in gaps.items())

    machine, found = fit(osu(stepped), osu_bw(lambda size: max(0.4e-6, size / 5e9)), many)

    assert machine.settings.get("ts") == pytest.approx(0.4e-6, rel=0.01)
    assert machine.settings.get("message_rate") == pytest.approx(1e7)
    for size in SIZES:
        assert ping_pong(machine, size, 2) == pytest.approx(found.curve.at(size), rel=2e-3)
        assert found.curve.at(size) == pytest.approx(stepped(size), rel=0.07)


def test_a_local_run_fits_shared_memory_alone(fit):
    machine, _ = fit(osu(plain), local=[osu(lambda size: 0.4e-6 + size / 20e9)])

    assert ping_pong(machine, 8) == pytest.approx(2e-6, rel=0.02)
    inside = Machine(machine, ranks_per_node=2)
    assert ping_pong(inside, 10**6) == pytest.approx(50.4e-6, rel=0.02)
    assert ping_pong(inside, 8) == pytest.approx(0.4e-6, rel=0.02)


def test_runs_that_disagree_are_pointed_out(fit):
    _, found = fit(osu(plain), osu(lambda size: plain(size) / 4))

    assert "the runs disagree" in found.warnings[0]


def test_a_latency_too_short_for_a_network_is_pointed_out(fit):
    assert not fit(osu(plain))[1].warnings
    assert "--local" in fit(osu(lambda size: plain(size) / 5))[1].warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "run0.txt:1: the file is empty"),
        ("1 2.0\n2 2.1\n", "no benchmark's title"),
        (osu(plain, []), "has 0 message sizes"),
        (osu(plain, [1, 2, 4, 8]), "bandwidth is unknown"),
        (osu_bw(plain), "OSU Bandwidth does not time a single message"),
        (osu(plain).replace("2.01", "2,01", 1), "run0.txt:9: .* not '2,01'"),
        (osu(plain).replace("2.01", "nan", 1), "run0.txt:9: .* not 'nan'"),
        (osu(plain).replace("2.01", "-2.01", 1), "run0.txt:9: "),
        (osu(plain).replace("2.01", "0.00", 1), "run0.txt:9: .* no time"),
        (osu(plain).replace("2.01", "", 1), "run0.txt:9: .* lacks a column"),
    ],
    ids=lambda value: value[-24:],
)
def test_output_that_cannot_be_fitted_is_refused_at_its_line(fit, text, cause):
    with pytest.raises(InputError, match=cause):
        fit(text)


def test_the_command_writes_a_file_that_takes_another_topology(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "osu.txt").write_text(osu(plain))

    assert execute(["calibrate", "osu.txt", "-o", "m.toml", "--json", "-"]) == 0

    assert json.loads(capsys.readouterr().out)["worst_error"] < 0.01
    assert ping_pong(Machine("m.toml", topology="leaf-tree:8"), 8) == pytest.approx(2e-6, rel=0.01)
    assert execute(["calibrate", "osu.txt", "-o", "osu.txt"]) == 2


def many_pairs(heading, cells):
    rows = "".join(f"{size} {cells(size, min(2e7, 5e9 / size))}\n" for size in SIZES)
    return heading + "\n" + rows


MEGABYTES = "# Uni-directional Bandwidth (MB/sec)\n# 1 64 128"
MANY_PAIRS = {
    "usual": many_pairs("# Size MB/s Messages/s", lambda s, rate: f"{s * rate / 1e6:.2f} {rate}"),
    "-R 0": many_pairs("# Size MB/s", lambda s, rate: f"{s * rate / 1e6:.2f}"),
    "-R 0 -c": many_pairs("# Size MB/s Validation", lambda s, rate: f"{s * rate / 1e6:.2f} Pass"),
    "-V": many_pairs(MEGABYTES, lambda s, rate: f"0.5 {s * rate / 1e6:.2f} 9000")
    + many_pairs("# Message Rate Profile\n# 1 64 128", lambda s, rate: f"500 {rate} 9e7"),
}


@pytest.mark.parametrize("options", MANY_PAIRS)
def test_the_message_rate_is_read_in_each_form_from_a_log_in_any_encoding(tmp_path, options):
    title = "# OSU MPI Multiple Bandwidth / Message Rate Test v7.4\n# [ pairs: 16 ]\n"
    log = f"Université\n{osu(plain)}{title}{MANY_PAIRS[options]}"
    (tmp_path / "log").write_bytes(log.encode("latin-1"))

    machine, _ = calibrate_files([tmp_path / "log"])

    assert machine.settings.get("message_rate") == pytest.approx(2e7, rel=1e-3)
    assert machine.settings.get("bandwidth") == pytest.approx(5e9, rel=0.01)


def test_streams_best_triad_is_the_nodes_bandwidth(tmp_path):
    def stream(rate):
        rows = (f"{name + ':':11}{rate * k:12.1f} 0.05 0.04 0.06\n" for name, k in kernels.items())
        return "Function    Best Rate MB/s  Avg time     Min time     Max time\n" + "".join(rows)

    kernels = {"Copy": 1.5, "Scale": 0.8, "Add": 1.1, "Triad": 1}
    (tmp_path / "job.log").write_text(osu(plain) + stream(21_000))
    (tmp_path / "full.txt").write_text(stream(187_300))
    machine, _ = calibrate_files([tmp_path / "job.log", tmp_path / "full.txt"])
    assert machine.resolve(1).stream_bandwidth == pytest.approx(187.3e9)


def test_without_stream_a_node_has_the_default_machines_memory_bandwidth(tmp_path):
    (tmp_path / "job.log").write_text(osu(plain))
    machine, fit = calibrate_files([tmp_path / "job.log"])
    assert machine.resolve(1).stream_bandwidth == pytest.approx(144e9)
    assert fit.notes["stream_bandwidth"].startswith("assumed")

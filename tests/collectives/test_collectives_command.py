import json

import pytest

from dryrank.cli.main import execute
from dryrank.collectives.catalog import ALGORITHMS

CUBE = ["--machine", "hypercube", "--set", "ts=10us", "--set", "th=0us", "--set", "tw=1ns"]


def compared(capsys, *arguments):
    assert execute(["collectives", *arguments, "--json", "-"]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_times_every_algorithm_and_names_the_machines_own(capsys):
    result = compared(capsys, "allgather", "-n", "8", "--size", "1000", *CUBE)

    times = {row["name"]: row["time"] for row in result["algorithms"]}
    assert set(times) == set(ALGORITHMS["allgather"])
    assert result["selected"] == "recursive-doubling"
    assert times["recursive-doubling"] == pytest.approx(3 * 10e-6 + 7 * 1e-6)
    assert times["ring"] == pytest.approx(7 * 11e-6)


def test_the_crossover_is_where_the_formulas_meet(capsys):
    result = compared(capsys, "allreduce", "-n", "16", *CUBE)

    # (ts + m·tw)·4 = 8·ts + 2·m·tw·15/16
    [crossover] = result["crossovers"]
    assert (crossover["before"], crossover["after"]) == ("recursive-doubling", "rabenseifner")
    assert crossover["size"] == pytest.approx(4 * 10_000 / (4 - 15 / 8), rel=0.011)


def test_a_set_algorithm_is_the_selected_one(capsys):
    result = compared(capsys, "barrier", "-n", "5", "--set", "collectives.barrier=linear")

    assert result["selected"] == "linear"


@pytest.mark.parametrize("machine", ["loggp", "logp"])
def test_a_machine_with_no_topology_pays_one_message_a_level(machine, capsys):
    letters = ["--set", "L=6us", "--set", "o=2us", "--set", "g=4us"]

    result = compared(capsys, "bcast", "-n", "8", "--size", "1", "--machine", machine, *letters)

    times = {row["name"]: row["time"] for row in result["algorithms"]}
    assert times["binomial"] == pytest.approx(3 * (2e-6 + 6e-6 + 2e-6))


def test_the_page_charts_the_algorithms(tmp_path, capsys):
    page = tmp_path / "scan.html"

    assert execute(["collectives", "MPI_Scan", "-n", "4", "--report", str(page)]) == 0

    assert "scan of 1 MiB on 4 ranks" in capsys.readouterr().out
    assert "<svg" in page.read_text()


def test_algorithms_past_the_budget_are_named_and_not_run(capsys, monkeypatch):
    monkeypatch.setattr("dryrank.analysis.collectives.EFFORT_OF_OTHERS", 5000)
    monkeypatch.setattr("dryrank.analysis.collectives.EFFORT_OF_SWEEP", 0)

    result = compared(capsys, "allreduce", "-n", "64", *CUBE)

    assert result["skipped"] == ["ring"]
    assert "ring" not in [row["name"] for row in result["algorithms"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["alreduce", "-n", "4"], "did you mean 'allreduce'"),
        (["bcast", "-n", "0"], "rank"),
        (["bcast", "-n", "4", "--size", "1TiB"], "between 0 and 64 GiB"),
        (["bcast", "-n", "4", "--size", "2us"], "2us"),
        (["alltoall", "-n", "30000"], "use fewer ranks"),
    ],
)
def test_a_wrong_call_is_refused_by_name(arguments, message, capsys):
    assert execute(["collectives", *arguments]) == 2
    assert message in capsys.readouterr().err

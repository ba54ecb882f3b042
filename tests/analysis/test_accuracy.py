"""A real cluster's times, predicted from its ping-pong alone."""

import csv
from pathlib import Path
from statistics import fmean

import pytest

from dryrank.cli.main import execute

TESTBED = Path(__file__).parents[1] / "corpus" / "testbed"
LAYOUTS = {"1": "one-switch.conf", "2": "two-switches.conf"}


@pytest.mark.parametrize(
    ("program", "measurements"),
    [("patterns.py", "measured.csv"), ("more_patterns.py", "more_measured.csv")],
)
def test_the_testbed_is_predicted_within_12_percent_and_35_at_worst(
    program, measurements, tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(TESTBED)
    machine = str(tmp_path / "testbed.toml")
    assert execute(["calibrate", "pingpong.txt", "-o", machine]) == 0
    predicted = {}
    for switches, layout in LAYOUTS.items():
        capfd.readouterr()
        options = ["--machine", machine, "--set", f"topology={layout}", "--compute", "off"]
        assert execute(["run", "-n", "8", *options, program]) == 0
        for pattern, seconds in csv.reader(capfd.readouterr().out.splitlines()):
            predicted[switches, pattern] = float(seconds)

    rows = csv.DictReader(Path(measurements).read_text().splitlines())
    errors = [abs(predicted[r["switches"], r["pattern"]] / float(r["seconds"]) - 1) for r in rows]

    assert len(errors) == len(predicted) >= 20
    assert fmean(errors) <= 0.12
    assert max(errors) <= 0.35

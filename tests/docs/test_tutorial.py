"""The tutorial's output is real. Run this file as a script to bring it up to date."""

import os
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TUTORIAL = ROOT / "docs" / "tutorial.md"
PROGRAMS = ROOT / "examples" / "tutorial"
TEXT = TUTORIAL.read_text("utf-8")
SESSION = re.compile(r"(?<=```console\n)\$ (.*)\n((?s:.*?))(?=```)")

# Of a profile the tutorial leaves out what the plain run has shown, and the tables by line.
LEFT_OUT = re.compile(r"(?m)^(warmest.*\n)+|^  messages(.+\n)+|^The mean rank's time\n(?s:.*)")
DRAWN = re.compile(r"(?<=\n  seed {8})\d+")


@cache
def output(command):
    done = subprocess.run(
        [sys.executable, "-m", *shlex.split(command)],
        cwd=PROGRAMS,
        env=os.environ | {"PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    without_progress = re.sub(r"(?m)^dryrank: .*\n", "", done.stdout + done.stderr)
    text = DRAWN.sub("605362899", without_progress)
    return LEFT_OUT.sub("...\n", text) if "--profile" in command else text


def profile(program):
    """The predicted time, and each advice's stake and words."""
    text = output(f"dryrank run -n 128 --compute off --profile {program}")
    seconds = {"ms": 1e-3, "µs": 1e-6}
    figures = re.findall(r"(?:predicted time|advice:) ([\d.]+) (\w+) (.*)", text)
    (time, _), *advice = [(float(n) * seconds[unit], words) for n, unit, words in figures]
    return time, advice


@pytest.mark.parametrize(
    ("command", "shown"), [pytest.param(*found, id=found[0]) for found in SESSION.findall(TEXT)]
)
def test_each_command_prints_what_is_shown(command, shown):
    assert output(command) == shown, f"if the change is meant, run python {__file__}"


def test_the_code_shown_is_in_the_programs():
    excerpts = re.findall(r"```python\n(.*?)```", TEXT, re.DOTALL)
    for excerpt, name in zip(excerpts, ["slow.py", "better.py", "fast.py"], strict=True):
        assert excerpt in (PROGRAMS / name).read_text()


def test_each_cure_gains_about_what_its_advice_promised():
    slow, both = profile("slow.py")
    better, [(hot_rank, _)] = profile("better.py")
    fast, none = profile("fast.py")
    [ripple] = [stake for stake, words in both if "ripple" in words]
    assert slow - better == pytest.approx(ripple, rel=0.2)
    assert better - fast == pytest.approx(hot_rank, rel=0.2)
    assert (len(both), none) == (2, [])


if __name__ == "__main__":
    TUTORIAL.write_text(SESSION.sub(lambda at: f"$ {at[1]}\n{output(at[1])}", TEXT), "utf-8")

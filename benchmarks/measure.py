"""The CPU time and peak memory of a whole process, which is what a user pays."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

WORKLOADS = Path(__file__).parent / "workloads"
DRYRANK = [sys.executable, "-m", "dryrank"]


class Cost(NamedTuple):
    seconds: float  # user and system
    memory: int  # bytes
    output: str


def measure(command: list[object], repeats: int = 1, cwd: str | None = None) -> Cost:
    """The cheapest of several runs: noise only ever adds."""
    return min(_once([str(word) for word in command], cwd) for _ in range(repeats))


def _once(command: list[str], cwd: str | None) -> Cost:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=output, stderr=errors, cwd=cwd)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit, output.read())

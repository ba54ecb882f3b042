"""Run a program under real MPICH, from the `mpich` wheel, and under dryrank."""

import subprocess
import sys
from pathlib import Path

DRYRANK = [sys.executable, "-m", "dryrank"]
MPIEXEC = Path(sys.executable).with_name("mpiexec")


def under_mpich(ranks, *program):
    return _output([MPIEXEC, "-n", ranks, sys.executable, *program])


def under_dryrank(ranks, *options_and_program):
    return _output([*DRYRANK, "run", "--strict", "-n", ranks, *options_and_program])


def _output(command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout

"""Whether measured runs agree: the demo's time, and the advice on even and on uneven work."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any

from measure import DRYRANK, WORKLOADS

DEMO = [Path(__file__).parents[1] / "examples/jacobi.py", "--size", 4096, "--steps", 150]
# Steps, so many that a fifth more is over the millisecond below which no advice is given
KERNELS = {"stencil": 150, "in_cache": 400, "python": 100, "one_call": 150}
DEMOS, RUNS = 5, 20


def result(*words: object) -> Any:
    command = list(map(str, [*DRYRANK, "run", "--json", "-", *words]))
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def demo() -> None:
    runs = [result("-n", 1024, *DEMO) for _ in range(DEMOS)]
    times = [run["time"] for run in runs]
    for run in runs:
        waiting = run["split"]["waiting"] / run["time"]
        print(f"{run['time'] * 1e3:.1f} ms, {waiting:.0%} waiting, spread {run['spread']:.0%}")
    print(f"the longest is {max(times) / min(times) - 1:.0%} over the shortest", flush=True)


def advice() -> None:
    print(f"of {RUNS} runs on 64 ranks, those with `imbalance` advice")
    for kernel, steps in KERNELS.items():
        counts = []
        for shape in ("even", "a_fifth"):
            words = "-n", 64, "--profile", WORKLOADS / "steps.py", shape, kernel, steps
            kinds = [[each["kind"] for each in result(*words)["findings"]] for _ in range(RUNS)]
            counts.append(f"{shape} {sum('imbalance' in each for each in kinds):2}")
        print(f"{kernel:10}", *counts, flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (demo, advice)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    for name in parser.parse_args().parts:
        parts[name]()


if __name__ == "__main__":
    main()

"""Known work on many ranks: the prediction, over real MPICH's time for one unit times the units.

The unit is timed between the predictions, and its least time counts.

steady.py [--busy] [--ranks N] [--isolation I] [--program P] [KERNEL...]
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from statistics import fmean

BIN = Path(sys.executable).parent
KERNELS = "stencil in_cache python strings floats one_ufunc one_call long_call"
SHAPES = "even one_rank half moving random growing checkpoint"


def numbers(*command: object) -> list[float]:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    return list(map(float, done.stdout.split()))


@contextmanager
def busy_cores() -> Iterator[None]:
    load = "import numpy\na = numpy.ones(4_000_000)\nwhile True: a += 1"
    with ExitStack() as stack:
        for _ in range(os.cpu_count() or 1):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", load])).kill)
        yield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", default=KERNELS.split())
    parser.add_argument("--shapes", default=SHAPES)
    parser.add_argument("--program", default=Path(__file__).with_name("workloads") / "steps.py")
    parser.add_argument("--ranks", default=1024)
    parser.add_argument("--isolation")
    parser.add_argument("--busy", action="store_true", help="keep every core busy meanwhile")
    options = parser.parse_args()
    run = [BIN / "dryrank", "run", "-n", options.ranks]
    run += ["--isolation", options.isolation] if options.isolation else []
    program, shapes = options.program, options.shapes.split()
    barriers = numbers(*run, "--compute", "off", program, "even", "python")[0]
    real = [BIN / "mpiexec", "-n", 1, sys.executable, program, "unit"]

    factors = []
    print(f"{'':10}{'unit':>9}", *(f"{shape:>10}" for shape in shapes))
    for name in options.kernels:
        units, predictions = numbers(*real, name), []
        for shape in shapes:
            with busy_cores() if options.busy else nullcontext():
                predictions.append(numbers(*run, program, shape, name))
            units += numbers(*real, name)
        ratios = [time / (count * min(units) + barriers) for time, count in predictions]
        factors += [max(ratio, 1 / ratio) for ratio in ratios]
        row = (f"{ratio:10.2f}" for ratio in ratios)
        print(f"{name:10}{min(units) * 1e6:6.1f} µs", *row, flush=True)
    print(f"factor off: mean {fmean(factors):.2f}, worst {max(factors):.2f}")


if __name__ == "__main__":
    main()

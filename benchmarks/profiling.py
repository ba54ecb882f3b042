"""What --profile costs, as a multiple of a plain run: profiling.py [RANKS [STEPS]]"""

import sys

from measure import DRYRANK, WORKLOADS, measure

ranks, steps = [*sys.argv[1:], *["256", "50"][len(sys.argv) - 1 :]]
print(f"{'workload':10} {'compute':9} {'run':>8} {'profile':>8} {'time':>6} {'memory':>7}")
for name in ("halo", "ring", "allreduce", "farm"):
    for compute in ("off", "measured"):
        rest = ["-n", ranks, "--compute", compute, WORKLOADS / f"{name}.py", steps]
        plain = measure([*DRYRANK, "run", *rest], repeats=3)
        profiled = measure([*DRYRANK, "run", "--profile", *rest], repeats=3)
        print(
            f"{name:10} {compute:9} {plain.seconds:6.2f} s {profiled.seconds:6.2f} s "
            f"{profiled.seconds / plain.seconds:5.1f}× {profiled.memory / plain.memory:6.1f}×",
            flush=True,
        )

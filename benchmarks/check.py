"""What one checked execution costs, as a multiple of a plain run: check.py [RANKS [STEPS]]"""

import sys

from measure import DRYRANK, WORKLOADS, measure

ranks, steps = [*sys.argv[1:], *["256", "50"][len(sys.argv) - 1 :]]
print(f"{'workload':10} {'run':>8} {'check':>8} {'time':>6} {'memory':>7}")
for name in ("halo", "ring", "allreduce", "farm"):
    rest = ["-n", ranks, "--compute", "off", WORKLOADS / f"{name}.py", steps]
    plain = measure([*DRYRANK, "run", *rest], repeats=3)
    checked = measure([*DRYRANK, "check", "--executions", 1, *rest], repeats=3)
    print(
        f"{name:10} {plain.seconds:6.2f} s {checked.seconds:6.2f} s "
        f"{checked.seconds / plain.seconds:5.1f}× {checked.memory / plain.memory:6.1f}×"
    )

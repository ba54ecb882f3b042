"""Start-up, and how the ring's time and memory grow with the ranks: ranks.py [MOST_RANKS]"""

import sys
import tempfile
from pathlib import Path

from measure import DRYRANK, WORKLOADS, measure

MESSAGES = 1 << 20
HELLO = "from mpi4py import MPI\nprint('hello from', MPI.COMM_WORLD.rank)\n"


def ring(ranks: int, steps: int, repeats: int = 1):
    options = ["-n", ranks, "--compute", "off"]
    return measure([*DRYRANK, "run", *options, WORKLOADS / "ring.py", steps], repeats)


def start_up() -> None:
    with tempfile.TemporaryDirectory() as folder:
        hello = Path(folder, "hello.py")
        hello.write_text(HELLO)
        for name, command in {
            "python -c pass": [sys.executable, "-c", "pass"],
            "dryrank --help": [*DRYRANK, "--help"],
            "a hello on 4 ranks": [*DRYRANK, "run", "-n", 4, hello],
        }.items():
            print(f"{name:20}{measure(command, 5).seconds:6.2f} s")


def message_cost(ranks: int) -> float:
    """The same number of messages at every size, less a run that sends none."""
    return (ring(ranks, MESSAGES // ranks, 3).seconds - ring(ranks, 0, 3).seconds) / MESSAGES


def main(most: int) -> None:
    start_up()
    few, many = message_cost(1024), message_cost(16384)
    print(f"a message: {few * 1e6:.2f} µs on 1,024 ranks, {many * 1e6:.2f} µs on 16,384", end="")
    print(f" ({many / few:.1f}×)")
    ranks = 4096
    while ranks <= most:
        cost = ring(ranks, 2)
        print(
            f"{ranks:>10,} ranks {cost.seconds:7.1f} s {cost.memory / 2**30:6.2f} GiB "
            f"{cost.memory / ranks / 1024:5.1f} KiB a rank",
            flush=True,
        )
        ranks *= 16


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 65536)

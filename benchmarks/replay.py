"""Messages a second of a GOAL replay on `loggp`: a dissemination barrier, again and again."""

import argparse
import time

from dryrank import Machine
from dryrank.engine.engine import Engine
from dryrank.formats.goal import parse_goal
from dryrank.models.replay.run import replay


def dissemination(ranks: int, repeats: int) -> str:
    distances = [1 << k for k in range((ranks - 1).bit_length())] * repeats
    lines = [f"num_ranks {ranks}"]
    for rank in range(ranks):
        lines.append(f"rank {rank} {{")
        for k, distance in enumerate(distances):
            lines.append(f"s{k}: send 8b to {(rank + distance) % ranks} tag {k}")
            lines.append(f"r{k}: recv 8b from {(rank - distance) % ranks} tag {k}")
            if k:
                lines += [f"s{k} requires r{k - 1}", f"r{k} requires r{k - 1}"]
        lines.append("}")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=1024)
    parser.add_argument("--repeats", type=int, default=100)
    options = parser.parse_args()
    text = dissemination(options.ranks, options.repeats)
    platform = Machine("loggp").resolve(options.ranks, 0)

    start = time.process_time()
    goal = parse_goal(text, "dissemination.goal")
    read = time.process_time()
    messages = replay(goal, Engine(platform)).messages
    end = time.process_time()
    print(f"{messages:,} messages on {options.ranks:,} ranks")
    print(f"reading   {read - start:6.2f} s")
    print(f"replaying {end - read:6.2f} s   {messages / (end - read) / 1e6:.2f} million a second")


if __name__ == "__main__":
    main()

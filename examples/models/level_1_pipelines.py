"""Parallelism within a core: a pipeline needs long vectors to come near its peak.

python examples/models/level_1_pipelines.py
"""

import dryrank


def rate(length):
    return dryrank.model("pipeline", depth=6, startup=4, n=length).figures["rate"]


if __name__ == "__main__":
    for length in (1, 9, 100, 1000):
        print(f"a vector of {length:4}: {rate(length):.2f} operations a beat")
    print(dryrank.model("core", depths=[4, 4, 7], n=20))

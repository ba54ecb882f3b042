"""What a cure's own messages would cost, found by running them on the idle machine.

Retiming keeps each message's share of the links, but a cure changes which are under way together.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from dryrank.analysis.collectives import Bench, duration
from dryrank.analysis.tracing.trace import Integers, Trace, rows
from dryrank.engine.schedule import Algorithm, Plan
from dryrank.machine.platform import Platform

MOST_MESSAGES = 200_000


class Exchange(Algorithm):
    def __init__(self, ranks: int, sources: Integers, targets: Integers, sizes: Integers) -> None:
        super().__init__(ranks)
        self.sends: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self.receives: defaultdict[int, list[int]] = defaultdict(list)
        for source, target, size in rows(sources, targets, sizes):
            self.sends[source].append((target, size))
            self.receives[target].append(source)

    def rounds(self, me: int) -> int:
        return 1

    def step(self, me: int, k: int, plan: Plan) -> None:
        for source in self.receives[me]:
            plan.receive(source)
        for target, size in self.sends[me]:
            plan.send(target, size)


def all_at_once(trace: Trace, chosen: Integers) -> float:
    """The time for some of a trace's messages, or for as many of them as can be afforded."""
    messages, chosen = trace.messages, chosen[:MOST_MESSAGES]
    ends = messages.source[chosen], messages.target[chosen]
    exchange = Exchange(trace.ranks, *ends, messages.size[chosen])
    return duration(exchange, _among(trace.platform, range(trace.ranks)))[0]


def collective(trace: Trace, operation: str, ranks: Sequence[int], size: int) -> float:
    """The time of a broadcast or a reduction, whose root is the first of the ranks."""
    bench = Bench(operation, _among(trace.platform, ranks))
    name = bench.choice(size)
    if bench.effort(name, size) > MOST_MESSAGES:
        name = "recursive-doubling" if operation == "allreduce" else "binomial"
    return bench.time(name, size).time


def _among(platform: Platform, ranks: Sequence[int]) -> Platform:
    nodes = array("i", (platform.node_of[rank % platform.ranks] for rank in ranks))
    return replace(platform, ranks=len(ranks), node_of=nodes, speed_of=None)

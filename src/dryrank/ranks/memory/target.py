"""What the ranks would take of the simulated machine's memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from dryrank import wording
from dryrank.engine.engine import Engine
from dryrank.engine.result import Finding, Memory, Place, Result
from dryrank.machine.platform import Platform

MIB = 1 << 20
# Resident sizes on x86-64: Python 3.11 with mpi4py under MPICH 5, and what each package adds
PYTHON = 27 * MIB
PACKAGES = {"numpy": 13 * MIB, "scipy": 31 * MIB}
LIBRARY = 14 * MIB  # MPICH's own part, which a rank that is a process lacks here
LEAST_SHARE = 0.1  # of the memory, for a line to be named: some allocations have none

Growth = Iterable[tuple[int, Place, int]]  # a rank, a line, and what that added to the rank's peak


class Peaks(NamedTuple):
    base: int  # what every process takes
    own: Mapping[int, int]  # more bytes, by rank
    growth: Callable[[], Growth]


def least_blamed(platform: Platform) -> int:
    """Below this, what a rank holds has next to no part in filling its node."""
    return int(min(platform.memory / platform.ranks_per_node / 32, 1 << 62))


def account(engine: Engine, peaks: Peaks, result: Result) -> None:
    """A node's ranks are taken to reach their peaks together."""
    processes, limit = engine.processes, engine.platform.memory
    counts = Counter([process.node for process in processes])
    loads = {node: count * peaks.base for node, count in counts.items()}
    for rank, nbytes in peaks.own.items():
        loads[processes[rank].node] += nbytes
    fullest = max(loads, key=loads.__getitem__)
    largest = peaks.base + max(peaks.own.values(), default=0)
    result.peak_memory = Memory(
        *(round(nbytes / MIB) * MIB for nbytes in (largest, loads[fullest]))
    )
    if loads[fullest] <= limit:
        return
    full = {node for node, load in loads.items() if load > limit}
    lines: Counter[Place] = Counter()
    for rank, place, nbytes in peaks.growth():
        if processes[rank].node == fullest:
            lines[place] += nbytes
    others = f", and {wording.count(len(full) - 1, 'more node')} too much" * (len(full) > 1)
    fitting = int(counts[fullest] * limit / loads[fullest])
    cure = "give each rank less to hold"
    if largest <= limit and fitting:
        cure = f"spread the ranks with --set ranks_per_node={fitting}, or {cure}"
    own = loads[fullest] - counts[fullest] * max(peaks.base, PYTHON)
    places = [place for place, nbytes in lines.most_common(1) if nbytes > LEAST_SHARE * own]
    result.findings.append(
        Finding(
            kind="out-of-memory",
            severity="warning",
            message=f"a node has {wording.size(limit)} of memory, but node {fullest} would need "
            f"{wording.size(result.peak_memory.node)} for {wording.count(counts[fullest], 'rank')}"
            f"{others}",
            ranks=[process.rank for process in processes if process.node in full],
            places=places,
            remarks=["allocates most"] * len(places),
            why="The batch system would end the job.",
            cure=cure,
        )
    )

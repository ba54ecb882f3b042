"""Messages share links, or a node's port, that a better placement would keep them off."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.evidence import Evidence, Stream
from dryrank.analysis.profile.links import channel_speed
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing.trace import Integers, Trace, rows

LEAST_SLOWDOWN = 1.5
MOST_ROUTES = 20_000  # of the messages that are under way together
FEW_PARTNERS = 6  # with more, a program is not taken for a grid
OFF_NODE = 0.75
FAR_FROM_BEST = 4  # times as many bytes leave their node as need to
CURE = "place ranks that talk to each other side by side (`dryrank map` finds such a placement)"


class Jam(NamedTuple):
    stream: Stream
    slowdown: float
    why: str


def propose(evidence: Evidence) -> Iterator[Proposal]:
    if evidence.trace.platform.model != "links":
        return
    jams = [jam for stream in evidence.streams if (jam := _jam(evidence, stream))]
    if not jams:
        return
    change = Change(evidence.trace)
    for jam in jams:
        change.streaming[jam.stream.site] = 1 / jam.slowdown
    worst = jams[0]
    what = f"messages are in each other's way, and take {wording.number(worst.slowdown)}× as long"
    sites = [site for jam in jams for site in jam.stream.sites]
    cure = (
        "send less at once, or use a network with more bisection"
        if worst.stream.collective
        else CURE
    )
    yield Proposal(
        "congestion", change, what, sites, np.unique(worst.stream.sources), worst.why, cure
    )


def _jam(evidence: Evidence, stream: Stream) -> Jam | None:
    """Look at what was under way together with the stream's slowest message."""
    trace, path, messages = evidence.trace, evidence.path, evidence.trace.messages
    # In other collectives the pattern is the library's, and the program cannot change it.
    if not stream.streaming or (stream.collective and "alltoall" not in stream.call.lower()):
        return None
    moving = stream.on_path & (path.streaming > 0)
    size = int(messages.size[path.message[moving]].sum())
    alone = size * trace.platform.tw
    if not alone or stream.streaming < LEAST_SLOWDOWN * alone:
        return None
    slowest = int((path.streaming * moving).argmax())
    message, moment = path.message[slowest], path.end[slowest] - path.streaming[slowest] / 2
    together = np.flatnonzero((messages.sent <= moment) & (messages.arrival >= moment))
    ends = _nodes(trace, messages.source[message]), _nodes(trace, messages.target[message])
    if ends[0] == ends[1]:
        return None
    crowding, why = _on_links(trace, together, int(ends[0]), int(ends[1]))
    slowdown = min(crowding, stream.streaming / alone)
    platform, neighbours = trace.platform, trace.platform.node_of.count(int(ends[0]))
    if neighbours > 1 and not stream.collective:
        share, least = _off_node(trace, neighbours)
        local = size * max(platform.local_tw, platform.memory_tw * neighbours)
        by_chance = 1 - neighbours / platform.ranks
        if share >= min(OFF_NODE, 0.9 * by_chance, FAR_FROM_BEST * least):
            placed = max(local, alone, stream.streaming * least / share)
            if stream.streaming / placed > slowdown:
                slowdown = stream.streaming / placed
                why = (
                    f"{wording.percent(share)} of the bytes leave their node, "
                    f"whose {neighbours} ranks share one port."
                )
    return Jam(stream, slowdown, why) if slowdown >= LEAST_SLOWDOWN else None


def _on_links(trace: Trace, together: Integers, source: int, target: int) -> tuple[float, str]:
    """How many times fuller a route's busiest link is than the ports at its ends."""
    topology, messages = trace.platform.topology, trace.messages
    together = together[:: max(1, -(-len(together) // MOST_ROUTES))]
    sources, targets = (
        _nodes(trace, ranks[together]) for ranks in (messages.source, messages.target)
    )
    sizes = messages.size[together] * (sources != targets)
    port = max(sizes[sources == source].sum(), sizes[targets == target].sum())
    route = set(topology.channels_between(source, target))
    loads: Counter[int] = Counter()
    for one, other, size in rows(sources, targets, sizes):
        for channel in route.intersection(topology.channels_between(one, other)):
            loads[channel] += size
    if not port or not loads:
        return 1.0, ""
    load, channel = max((load / channel_speed(trace.platform, c), c) for c, load in loads.items())
    link = " → ".join(map(topology.label, topology.ends(channel)))
    ratio = float(load / port)
    return ratio, f"The link {link} has {wording.number(ratio)}× as much to carry as the ports do."


def _off_node(trace: Trace, neighbours: int) -> tuple[float, float]:
    """The share of the bytes that leave their node, and about the least that would have to.

    The least is for a grid with as many partners a rank, of which each node holds a cube.
    """
    messages, own = trace.messages, trace.deliveries()
    own = own[messages.size[own] >= messages.size[own].max(initial=0) / 10]
    sources, targets, sizes = messages.source[own], messages.target[own], messages.size[own]
    share = sizes[_nodes(trace, sources) != _nodes(trace, targets)].sum() / max(sizes.sum(), 1)
    pairs = np.unique(sources.astype(np.int64) * trace.ranks + targets)
    partners = max(np.bincount(ranks).max(initial=1) for ranks in divmod(pairs, trace.ranks))
    return float(share), float(
        neighbours ** (-1 / -(-partners // 2))
    ) if partners <= FEW_PARTNERS else 1.0


def _nodes(trace: Trace, ranks: Integers) -> Integers:
    return np.asarray(trace.platform.node_of)[ranks % trace.platform.ranks]

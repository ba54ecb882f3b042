"""One rank deals with many others, one at a time."""

from collections import defaultdict
from collections.abc import Iterator
from math import log2

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice import rehearsal
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.evidence import Evidence, Stream, heaviest
from dryrank.analysis.profile.path import Change

FEWEST_PARTNERS = 4
HUB_SHARE = 0.75  # of a line's messages


def propose(evidence: Evidence) -> Iterator[Proposal]:
    hubs: defaultdict[int, list[tuple[Stream, int]]] = defaultdict(list)
    for stream in evidence.streams:
        if stream.collective:
            continue
        handled = np.maximum(stream.sends, stream.receipts)
        hub = int(handled.argmax())
        others = stream.targets if stream.sends[hub] == handled[hub] else stream.sources
        partners = np.count_nonzero(np.bincount(others))
        if partners >= FEWEST_PARTNERS and handled[hub] >= HUB_SHARE * len(stream.messages):
            hubs[hub].append((stream, int(partners)))
    for hub, streams in hubs.items():
        yield _proposal(evidence, hub, streams)


def _proposal(evidence: Evidence, hub: int, streams: list[tuple[Stream, int]]) -> Proposal:
    """The promise is that of a tree, in which the hub would have log p partners."""
    path, change = evidence.path, Change(evidence.trace)
    partners = max(partners for _, partners in streams)
    share = log2(partners + 1) / partners
    sites: list[int] = []
    directions = {stream.sends[hub] >= stream.receipts[hub] for stream, _ in streams}
    for stream, _ in streams:
        sends = stream.sends[hub] >= stream.receipts[hub]
        cured = _cured_share(stream, hub, sends, both_ways=len(directions) == 2)
        change.fixed[[stream.site, *stream.receiving_sites]] = change.streaming[stream.site] = cured
        sites += stream.sites if sends else [*stream.receiving_sites, *stream.sites]
    # Work that the hub does for each message would be shared out with them.
    at_hub = evidence.works & (path.rank == hub)
    repeated = evidence.stretches(at_hub) >= partners / 2
    work = evidence.by_site(at_hub) * repeated
    work[work < 0.5 * evidence.work] = 0
    change.work[work > 0] = share
    messaging = sum(stream.fixed + stream.streaming for stream, _ in streams)
    sites += heaviest(work) if work.sum() > 0.5 * messaging else []
    count = sum(len(stream.messages) for stream, _ in streams)
    return Proposal(
        "hot-rank",
        change,
        f"rank {hub} deals with {partners:,} others, one at a time",
        sites,
        [hub],
        f"{wording.count(count, 'message')} pass through it. In a tree it would have "
        f"{log2(partners + 1):.0f} partners, unless it needs every rank's data whole.",
        "use a collective (Bcast, Reduce, Allreduce), let each rank make or keep its own data, "
        "or hand out larger pieces of work",
    )


def _cured_share(stream: Stream, hub: int, sends: bool, both_ways: bool) -> float:
    """A broadcast's or a reduction's time, as a share of the stream's on the path."""
    ours, theirs = (stream.sources, stream.targets)[:: 1 if sends else -1]
    others = theirs[(ours == hub) & (theirs != hub)]
    ranks = [hub, *np.unique(others).tolist()]
    once = rehearsal.collective(
        stream.trace, "bcast" if sends else "reduce", ranks, int(stream.size)
    )
    if both_ways:
        once = min(
            once, rehearsal.collective(stream.trace, "allreduce", ranks, int(stream.size)) / 2
        )
    now = stream.fixed + stream.streaming
    return min(1.0, once * len(others) / (len(ranks) - 1) / now) if now else 1.0

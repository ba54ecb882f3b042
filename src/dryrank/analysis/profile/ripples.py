"""Serialization: the critical path takes many of a line's messages where each rank sends few."""

from typing import NamedTuple

import numpy as np

from dryrank.analysis.profile.evidence import Evidence, Stream
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing.trace import Integers, Seconds

LEAST_DEPTH = 1.75  # a ripple that overlaps the next still takes every message twice
SHORTEST_CHAIN = 3


class Ripple(NamedTuple):
    stream: Stream
    depth: float  # how many times longer the messages take than if all ranks sent at once
    ranks: Integers  # that it passes through
    work: Seconds  # by site: compute on the path that ranks could do at the same time


def ripple_in(evidence: Evidence, stream: Stream) -> Ripple | None:
    if stream.collective:
        return None
    path, messages = evidence.path, evidence.trace.messages
    ranks = np.unique(messages.source[stream.critical])
    # In a tree the path passes log p ranks too, but its root sends or receives as many.
    depth = len(stream.critical) / max(stream.sends.max(), stream.receipts.max())
    if len(ranks) < min(SHORTEST_CHAIN, max(2, evidence.trace.ranks - 2)) or depth < LEAST_DEPTH:
        return None
    if len(np.union1d(ranks, messages.target[stream.critical])) < SHORTEST_CHAIN:
        return None
    # Work belongs to the ripple if it lies next to one of its messages on the path.
    carriers = np.flatnonzero(evidence.origin >= 0)
    ours = np.concatenate([[False], stream.on_path[carriers], [False]])
    slot = np.searchsorted(carriers, np.arange(len(path.step)))
    between = evidence.by_site(evidence.works & ours[slot] & ours[slot + 1]) > 0
    along = evidence.by_site(evidence.works & (ours[slot] | ours[slot + 1])) * between
    total = float(along.sum())
    if total:
        along *= max(0.0, 1 - evidence.work_by_rank(between).max() / total)
    return Ripple(stream, float(depth), ranks, along)


def unrippled(evidence: Evidence, ripples: list[Ripple]) -> Change:
    change = Change(evidence.trace)
    for ripple in ripples:
        change.fixed[ripple.stream.site] = change.streaming[ripple.stream.site] = 1 / ripple.depth
        at = np.flatnonzero(ripple.work)
        change.work[at] = np.minimum(change.work[at], 1 - ripple.work[at] / evidence.path_work[at])
    return change


def ripples(evidence: Evidence) -> list[Ripple]:
    return [ripple for s in evidence.streams if (ripple := ripple_in(evidence, s)) is not None]

"""The critical path takes many of a line's messages, though each rank sends few."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.evidence import Evidence, Stream, heaviest
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing.trace import Integers, Seconds

SHORTEST_CHAIN = 3  # messages; even and odd ranks that take turns make a chain of two


class Ripple(NamedTuple):
    stream: Stream
    chain: Integers  # the messages by which the path goes from rank to rank
    length: int  # of the longest chain within one round
    depth: float  # how many times longer they take than if all ranks sent at once
    work: Seconds  # by site: compute on the path that the ranks could do at the same time


def propose(evidence: Evidence) -> Iterator[Proposal]:
    found = ripples(evidence)
    if not found:
        return
    change, messages = Change(evidence.trace), evidence.trace.messages
    for ripple in found:
        change.fixed[ripple.stream.site] = change.streaming[ripple.stream.site] = 1 / ripple.depth
        at = np.flatnonzero(ripple.work)
        change.work[at] = np.minimum(change.work[at], 1 - ripple.work[at] / evidence.path_work[at])
    worst = found[0]
    sites = [site for r in found for site in (*r.stream.waiting_sites, *r.stream.sites)]
    if worst.work.sum() > worst.stream.fixed + worst.stream.streaming:
        sites += heaviest(worst.work)
        why = "Each rank works only after it has heard from the one before."
        cure = "work before receiving, use Scan or Allreduce, or pass the data on in pieces"
    else:
        why = "Each rank passes its message on only after it has received one."
        cure = "use Sendrecv, or Irecv and Isend with one Waitall; to pass data on, Bcast or Scan"
        if not messages.eager[worst.chain].all():
            size = wording.size(worst.stream.size)
            why = f"A send of {size} waits for its receive, and that waits for the call before it."
    ranks = np.union1d(messages.source[worst.chain], messages.target[worst.chain])
    what = f"blocking calls ripple along the ranks, {worst.length:,} messages one after another"
    yield Proposal("serialization", change, what, sites, ranks, why, cure)


def ripples(evidence: Evidence) -> list[Ripple]:
    found = (_ripple(evidence, stream) for stream in evidence.streams if not stream.collective)
    return [ripple for ripple in found if ripple is not None]


def _ripple(evidence: Evidence, stream: Stream) -> Ripple | None:
    path, ranks = evidence.path, evidence.trace.ranks
    crosses = stream.on_path & (path.rank != np.roll(path.rank, 1))
    chain = np.unique(path.message[crosses])
    # In a tree the path passes log p ranks too, but then the root sends or receives as many.
    moved = np.unique(path.message[crosses | (stream.on_path & (path.streaming > 0))])
    depth = len(moved) / max(stream.sends.max(), stream.receipts.max())
    if ranks < SHORTEST_CHAIN or depth <= 1 or not len(chain):
        return None
    length = int(np.bincount(_turns(stream, chain)).max())
    if length < min(ranks - 1, SHORTEST_CHAIN + ranks % 2):
        return None
    # Work belongs to the ripple if it lies between two of its messages on the path.
    crossings = np.flatnonzero(path.rank != np.roll(path.rank, 1))
    ours = np.concatenate([[False], crosses[crossings], [False]])
    slot = np.searchsorted(crossings, np.arange(len(path.step)))
    between = evidence.by_site(evidence.works & ours[slot] & ours[slot + 1]) > 0
    work = evidence.by_site(evidence.works & (ours[slot] | ours[slot + 1])) * between
    if total := work.sum():
        work *= max(0.0, 1 - evidence.work_by_rank(between).max() / total)
    return Ripple(stream, chain, length, float(depth), work)


def _turns(stream: Stream, messages: Integers) -> Integers:
    """For each message, how many its rank had sent from this line before."""
    order = np.argsort(stream.sources, kind="stable")
    turn = np.empty(len(order), int)
    turn[order] = (
        np.arange(len(order)) - (stream.sends.cumsum() - stream.sends)[stream.sources[order]]
    )
    return turn[np.searchsorted(stream.messages, messages)]

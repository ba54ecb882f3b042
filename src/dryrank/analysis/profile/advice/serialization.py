"""The critical path takes many of a line's messages, though each rank sends few."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice import rehearsal
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.evidence import WORTH_A_LOOK, Evidence, Stream, heaviest
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing.trace import Integers, Seconds

SHORTEST_CHAIN = 3  # messages; even and odd ranks that take turns make a chain of two
ALONE = 0.75  # of all ranks' work at a line, the share that is on the path


class Ripple(NamedTuple):
    stream: Stream
    chain: Integers  # the messages by which the path goes from rank to rank
    length: int  # of the longest chain within one round
    work: Seconds  # by site: compute on the path that the ranks could do at the same time


def propose(evidence: Evidence) -> Iterator[Proposal]:
    found = ripples(evidence)
    if found:
        yield _of_ripples(evidence, found)
    work = turn_taking(evidence, found)
    if work.any():
        change = Change(evidence.trace)
        change.work[work > 0] = 1 - work.sum() / evidence.path_work[work > 0].sum()
        ranks = np.flatnonzero(evidence.work_by_rank(work > 0))
        yield Proposal(
            "serialization",
            change,
            f"{len(ranks):,} ranks take turns to work",
            heaviest(work),
            ranks,
            "While one of them works here, the others wait for it.",
            "do the work first, outside the lock or the turn, and then combine the results",
        )


def turn_taking(evidence: Evidence, found: list[Ripple]) -> Seconds:
    """By site: compute that many ranks do, one at a time, for some other reason than a ripple."""
    work = np.zeros(len(evidence.work))
    alone = evidence.path_work > np.maximum(ALONE * evidence.work, WORTH_A_LOOK * evidence.time)
    for site in np.flatnonzero(alone):
        most = evidence.work_by_rank(np.arange(len(work)) == site).max()
        if most < evidence.path_work[site] / (SHORTEST_CHAIN - 0.5):
            work[site] = evidence.path_work[site] - most
    for ripple in found:
        work[ripple.work > 0] = 0
    return work


def _of_ripples(evidence: Evidence, found: list[Ripple]) -> Proposal:
    change, messages = Change(evidence.trace), evidence.trace.messages
    for ripple in found:
        together = ripple.stream.companions
        change.fixed[together] = change.streaming[together] = _cured_share(ripple, found)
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
    return Proposal("serialization", change, what, sites, ranks, why, cure)


def _cured_share(ripple: Ripple, found: list[Ripple]) -> float:
    """Messages that go at once share links and memory, so each takes longer than it did alone."""
    trace, sites = ripple.stream.trace, ripple.stream.companions
    messages = trace.messages
    mine = np.flatnonzero(np.isin(messages.site, sites) & (messages.send >= 0))
    pairs = messages.source[mine].astype(np.int64) * trace.ranks + messages.target[mine]
    _, first = np.unique(pairs, return_index=True)
    cured = len(mine) / len(first) * rehearsal.all_at_once(trace, mine[np.sort(first)])
    now = sum(r.stream.fixed + r.stream.streaming for r in found if r.stream.site in sites)
    return min(1.0, cured / now) if now else 1.0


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
    length = max(int(np.bincount(_turns(stream, chain)).max()), int(depth))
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
    return Ripple(stream, chain, length, work)


def _turns(stream: Stream, messages: Integers) -> Integers:
    """For each message, how many its rank had sent from this line before."""
    order = np.argsort(stream.sources, kind="stable")
    turn = np.empty(len(order), int)
    turn[order] = (
        np.arange(len(order)) - (stream.sends.cumsum() - stream.sends)[stream.sources[order]]
    )
    return turn[np.searchsorted(stream.messages, messages)]

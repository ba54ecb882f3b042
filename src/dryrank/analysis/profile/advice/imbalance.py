"""The critical path holds more compute than the mean rank does."""

from collections.abc import Iterator

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.advice.serialization import ripples, turn_taking
from dryrank.analysis.profile.evidence import Evidence, heaviest
from dryrank.analysis.profile.path import Change
from dryrank.analysis.profile.source import is_in_sampled_block
from dryrank.analysis.tracing import steps as kinds
from dryrank.analysis.tracing.trace import Flags, Seconds

IDLE = 0.05  # of the mean rank's compute
TRIFLE = 1e-4  # seconds, such as a library sleeps for between two polls
JITTER = 1e-3  # a measured stretch can be this long for a cold cache alone
NOISE = 5e-3  # and one rank's total can stand out by this much
FIRST_TOUCH = 20e-3  # or by this much in a stretch or two, when it is the first to use its memory
DRIFT = 0.3  # or by this share, when the host's cores are shared


def balanced(evidence: Evidence, sites: Flags) -> tuple[Change, Seconds]:
    """Spread the compute of some sites evenly. Also return each one's excess on the path."""
    found = ripples(evidence)
    work = evidence.path_work - turn_taking(evidence, found)
    for ripple in found:  # that part too is there because ranks take turns
        work = np.minimum(work, evidence.path_work - ripple.work)
    excess = (work - evidence.work / _workers(evidence)) * sites
    change = Change(evidence.trace)
    if excess.sum() > 0:
        change.work[sites] = 1 - excess.sum() / evidence.path_work[sites].sum()
    return change, excess


def propose(evidence: Evidence, explained: Flags) -> Iterator[Proposal]:
    # Only the first ranks run a sampled block, and they run it cold.
    sampled = np.zeros(len(explained), bool)
    for site in heaviest(evidence.path_work, most=10):
        sampled[site] = is_in_sampled_block(evidence.trace.sites[site].place)
    change, excess = balanced(evidence, ~(explained | sampled))
    if excess.sum() <= 0:
        return
    path, guilty = evidence.path, excess > 0.02 * excess.max()
    work = evidence.work_by_rank(guilty)
    most, mean = work.max(), work.sum() / _workers(evidence)
    on_path = evidence.works & guilty[path.site]
    measured = on_path & (path.kind == kinds.MEASURED)
    is_measured = path.seconds[measured].sum() > 0.5 * path.seconds[on_path].sum()
    # The path collects the slowest of every step, so jitter alone would look like imbalance.
    solid = path.seconds[on_path & ~(measured & (path.seconds < JITTER))].sum()
    if max(most, solid) - mean < 0.5 * excess.sum():
        return
    if most - mean >= 0.5 * excess.sum():
        ranks = np.flatnonzero(work > (most + mean) / 2)
        what = f"the work is uneven, and most falls on {wording.ranks(ranks.tolist())}"
        why = (
            f"Rank {work.argmax()} computes for {wording.duration(most)} here, and the mean rank "
            f"for {wording.duration(mean)}."
        )
        cure = "spread this work evenly over the ranks, or hand it out as they become free"
    else:
        ranks = np.unique(path.rank[on_path])
        what = "the work is uneven, and falls on different ranks at different times"
        why = "The totals are alike, but each step waits for whichever rank has most to do in it."
        cure = "balance each step, or synchronise less often"
    noise = TRIFLE
    if is_measured:
        repeated = evidence.stretches(on_path)[excess.argmax()] > 2
        noise = max(NOISE if repeated else FIRST_TOUCH, DRIFT * path.seconds[measured].sum())
    yield Proposal("imbalance", change, what, heaviest(excess), ranks, why, cure, noise)


def _workers(evidence: Evidence) -> int:
    """The ranks that work could be spread over: all, but for a lone one that only hands it out."""
    work = evidence.work_by_rank(np.ones(len(evidence.work), bool))
    idle = np.flatnonzero(work < IDLE * work.mean())
    return len(work) - int(len(work) > 2 and len(idle) == 1)

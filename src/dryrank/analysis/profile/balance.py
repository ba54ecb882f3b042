"""Imbalance: the critical path holds more compute than the mean rank does."""

import numpy as np

from dryrank.analysis.profile.evidence import Evidence
from dryrank.analysis.profile.path import Change
from dryrank.analysis.profile.ripples import ripples
from dryrank.analysis.tracing.trace import Seconds

IDLE = 0.05  # of the mean rank's compute


def workers(evidence: Evidence) -> int:
    """The ranks that work could be spread over: all, but for a lone one that only hands it out."""
    work = evidence.work_by_rank(np.ones(len(evidence.work), bool))
    has_manager = len(work) > 2 and (work < IDLE * work.mean()).sum() == 1
    return len(work) - int(has_manager)


def uneven_work(evidence: Evidence) -> Seconds:
    """The path's compute by site, less what is there only because ranks take turns."""
    work = evidence.path_work
    for ripple in ripples(evidence):
        work = np.minimum(work, evidence.path_work - ripple.work)
    return work


def balanced(evidence: Evidence) -> Change:
    change, critical = Change(evidence.trace), uneven_work(evidence).sum()
    excess = critical - evidence.work.sum() / workers(evidence)
    if excess > 0:
        change.work[:] = 1 - excess / evidence.path_work.sum()
    return change

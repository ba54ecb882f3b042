"""Many messages pay for starting up where one would do."""

from collections.abc import Iterator

import numpy as np

from dryrank import wording
from dryrank.analysis.profile.advice.loops import SHORTEST_RUN, Repetition
from dryrank.analysis.profile.advice.proposal import Proposal
from dryrank.analysis.profile.evidence import Evidence, Stream
from dryrank.analysis.profile.path import Change
from dryrank.analysis.tracing import steps as kinds
from dryrank.analysis.tracing.trace import Integers

SHORTEST_BARE_LOOP = 200  # fewer calls with the same data may stand for time steps
LOOP_OVERHEAD = 30e-6  # measured compute up to this much a message is the loop's own cost
MERGEABLE_ACCESSES = ("Put", "Get", "Accumulate", "Rput", "Rget", "Raccumulate")


def propose(evidence: Evidence) -> Iterator[Proposal]:
    change = Change(evidence.trace)
    runs = [(s, run) for s in evidence.streams if (run := _run_length(s)) >= SHORTEST_RUN]
    if not runs:
        return
    for stream, run in runs:
        change.fixed[[stream.site, *stream.receiving_sites]] = 1 / run
        change.work[_loop_sites(evidence, stream)] = 1 / run
    worst, run = runs[0]
    what = f"{len(worst.messages):,} messages carry only {wording.size(worst.size)} each"
    why = f"Each pays the full cost of a message, though {run:,.0f} in a row go to the same rank."
    sites = [site for stream, _ in runs for site in stream.sites]
    cure = "collect the values in one array, and communicate that in one call"
    yield Proposal("small-messages", change, what, sites, np.unique(worst.sources), why, cure)


def _run_length(stream: Stream) -> float:
    """How many of the stream's messages could go as one."""
    trace, messages = stream.trace, stream.trace.messages
    if stream.streaming > stream.fixed or stream.sends.max() < SHORTEST_RUN:
        return 1
    if messages.post[stream.critical[0]] < 0 and stream.call not in MERGEABLE_ACCESSES:
        return 1
    # A message that follows a receive may depend on it. Only the source can show that it does not.
    loop = Repetition(trace.sites[stream.site].place)
    run = _calls_in_a_row(stream, loop)
    if not (loop.sends_each_element() or (run >= SHORTEST_BARE_LOOP and loop.only_communicates())):
        run = 1
    if stream.collective:
        return run
    receipts = messages.receipts[stream.messages]
    batches = stream.sources.astype(np.int64) * trace.ranks + stream.targets
    return max(run, _mean_run(np.sort(batches * (int(receipts.max()) + 1) + receipts)))


def _calls_in_a_row(stream: Stream, loop: Repetition) -> float:
    """By the busiest rank, before it changes partner or does something outside the loop."""
    trace, steps = stream.trace, stream.trace.steps
    mine = np.flatnonzero((trace.tracks.rank == stream.sends.argmax())[steps.track])
    kind, site = steps.kind[mine], steps.site[mine]
    inside = np.array([loop.holds(other.place) for other in trace.sites])
    inside[stream.sites] = True
    breaks = np.cumsum(~inside[site] & np.isin(kind, (kinds.SEND, kinds.BEGIN, kinds.COMPUTE)))
    if stream.collective:
        return _mean_run(breaks[(site == stream.site) & (kind == kinds.BEGIN)])
    calls = (site == stream.site) & (kind == kinds.SEND)
    return _mean_run(breaks[calls] * trace.ranks + trace.messages.target[steps.link[mine[calls]]])


def _mean_run(values: Integers) -> float:
    return len(values) / (1 + int(np.count_nonzero(np.diff(values))))


def _loop_sites(evidence: Evidence, stream: Stream) -> Integers:
    """Where the measured compute just before each call is, if that is no more than a loop costs."""
    trace, steps = evidence.trace, evidence.trace.steps
    calls = np.isin(steps.site, stream.sites) & (steps.kind != kinds.MEASURED)
    before = steps.previous[calls & (steps.previous >= 0)]
    before = before[steps.kind[before] == kinds.MEASURED]
    count = np.bincount(steps.site[before], minlength=len(trace.sites))
    return np.flatnonzero((count > 0) & (evidence.work < count * LOOP_OVERHEAD))

"""A recorded run, in flat arrays.

A track is one sequence of steps: a thread of a rank, or a rank's part of one collective. Steps are
numbered in causal order, so whatever a step waited for has a lower number.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dryrank.analysis.tracing import steps as kinds
from dryrank.analysis.tracing.sites import Site
from dryrank.machine.platform import Platform

Integers = NDArray[np.signedinteger[Any]]
Seconds = NDArray[np.float64]
Flags = NDArray[np.bool_]

ACTIVITIES = ("compute", "communication", "waiting")
COMPUTING, COMMUNICATING, WAITING = range(3)

ACTIVITY_OF_KIND = np.full(kinds.JOINED + 1, COMMUNICATING, np.int8)
ACTIVITY_OF_KIND[[kinds.COMPUTE, kinds.MEASURED]] = COMPUTING
ACTIVITY_OF_KIND[kinds.WAITING] = WAITING


class Steps(NamedTuple):
    """A step lasts from the end of its `previous` one, which for a BEGIN is its starter's."""

    kind: Integers
    track: Integers
    site: Integers
    previous: Integers  # or -1
    link: Integers  # a message or a step, by kind
    end: Seconds
    done: Seconds


class Tracks(NamedTuple):
    rank: Integers
    collective: Flags


class Messages(NamedTuple):
    """Those inside collectives too. Ranks count all the run's processes."""

    source: Integers
    target: Integers
    size: Integers
    tag: Integers
    site: Integers  # that sent it
    send: Integers  # its SEND step; -1 for a one-sided target's reply
    post: Integers  # the POST step that took it, or -1
    receipts: Integers  # how many receives and collectives its track had completed before it
    eager: Flags
    latency: Seconds
    sent: Seconds
    arrival: Seconds  # 0 if nobody saw it arrive


class Spans(NamedTuple):
    """What the ranks' threads did, each in order of time. A collective is one or two spans."""

    rank: Integers
    track: Integers
    activity: Integers  # an index into ACTIVITIES
    site: Integers
    start: Seconds
    end: Seconds


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    platform: Platform
    ranks: int
    time: float  # of the whole run
    complete: bool  # or else the recording stopped at its limit
    sites: Sequence[Site]
    steps: Steps
    tracks: Tracks
    messages: Messages
    link_loads: Mapping[int, int]  # bytes by channel of `platform.topology`

    def start_of(self, steps: Integers) -> Seconds:
        previous = self.steps.previous[steps]
        return np.where(previous < 0, 0.0, self.steps.end[previous])

    def rank_of(self, steps: Integers) -> Integers:
        return self.tracks.rank[self.steps.track[steps]]

    def in_collective(self, steps: Integers) -> Flags:
        return self.tracks.collective[self.steps.track[steps]]

    @cached_property
    def spans(self) -> Spans:
        steps = self.steps
        own = np.flatnonzero(~self.tracks.collective[steps.track] & (steps.kind != kinds.BEGIN))
        start = self.start_of(own)
        lasts = steps.end[own] > start
        own = own[lasts]
        activity = ACTIVITY_OF_KIND[steps.kind[own]]
        return Spans(
            self.rank_of(own),
            steps.track[own],
            activity,
            steps.site[own],
            start[lasts],
            steps.end[own],
        )

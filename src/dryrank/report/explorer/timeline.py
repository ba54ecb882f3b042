"""A trace, cut down to what a page can hold.

There are two views. `shares` covers every rank and the whole run, as averages. `detail` has each
span and message, of all the ranks if they fit and otherwise of some.
"""

import os
from base64 import b64encode
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from dryrank import wording
from dryrank.analysis.profile.path import Path
from dryrank.analysis.tracing.sites import Site
from dryrank.analysis.tracing.steps import RECEIVED
from dryrank.analysis.tracing.trace import ACTIVITIES, Integers, Seconds, Spans, Trace

# Together these keep the timeline under 7 MB.
MOST_LANES, FEWEST_LANES = 256, 8
MOST_SPANS = 150_000
MOST_MESSAGES = 60_000
MOST_PATH_PIECES = 30_000
MOST_LABELS = 4_000
GROUPS, SLICES = 128, 2048
TICKS = 2**32 - 1  # in the whole run
NEIGHBOURS = 4  # a sample keeps this many ranks together, so that some messages stay inside it


def packed(values: NDArray[Any], kind: str) -> str:
    """Little-endian numbers, for a typed array in the page."""
    return b64encode(values.astype("<" + kind).tobytes()).decode()


def timeline_data(trace: Trace, path: Path | None) -> dict[str, object]:
    spans = trace.spans
    end = float(spans.end.max())
    ranks = max(trace.ranks, int(spans.rank.max()) + 1)
    lanes = _choose_lanes(spans, ranks, path)
    detail, until = _detail(trace, lanes, ranks, end)
    partial = len(lanes) < ranks or until < end
    group = -(-ranks // GROUPS)
    shares = _shares(spans, ranks, group, end) if partial else None
    return {
        "time": end,
        "ranks": ranks,
        "detail": detail,
        "overview": _bytes(_shares(spans, ranks, ranks, end)),
        "shares": None if shares is None else {"group": group, "values": _bytes(shares)},
        "slices": SLICES,
        "path": None if path is None else _path(path, end),
        "notes": {
            "shares": _about_shares(trace, group, end),
            "detail": _about_detail(trace, len(lanes), ranks, until, end),
            "failure": "A row ends where its rank stopped." if path is None else "",
        },
    }


def _choose_lanes(spans: Spans, ranks: int, path: Path | None) -> Integers:
    """The first and last rank, those longest on the critical path, and some evenly spread."""
    load = np.bincount(spans.rank, minlength=ranks)
    count = int(np.clip(MOST_SPANS / load.mean(), FEWEST_LANES, MOST_LANES))
    if ranks <= count:
        return np.arange(ranks)
    chosen = {0, ranks - 1}
    if path is not None:
        held = np.bincount(path.rank, path.end - path.start, ranks)
        longest = np.argsort(-held, kind="stable")[: count // 4]
        chosen.update(longest[held[longest] > 0].tolist())
    runs = (count - len(chosen)) // NEIGHBOURS
    for first in np.linspace(0, ranks - NEIGHBOURS, runs, dtype=int).tolist():
        chosen.update(range(first, first + NEIGHBOURS))
    return np.array(sorted(chosen))


def _detail(
    trace: Trace, lanes: Integers, ranks: int, end: float
) -> tuple[dict[str, object], float]:
    """Also the time up to which it is complete."""
    spans, messages = trace.spans, trace.messages
    lane_of = np.full(ranks, -1)
    lane_of[lanes] = np.arange(len(lanes))
    shown, until = _earliest(np.flatnonzero(lane_of[spans.rank] >= 0), spans.start, MOST_SPANS)
    shown = shown[np.argsort(spans.rank[shown], kind="stable")]
    inside = np.isin(messages.source, lanes) & np.isin(messages.target, lanes)
    arrived = np.flatnonzero(inside & (messages.arrival >= messages.sent))
    sent, messages_until = _earliest(arrived, messages.sent, MOST_MESSAGES)

    weight = np.bincount(spans.site[shown], (spans.end - spans.start)[shown], len(trace.sites))
    labelled = np.argsort(-weight, kind="stable")[: min(MOST_LABELS, np.count_nonzero(weight))]
    label_of = np.zeros(len(trace.sites), int)
    label_of[labelled] = np.arange(1, len(labelled) + 1)
    detail = {
        "lanes": lanes.tolist(),
        "until": min(until, end),
        "first": np.searchsorted(spans.rank[shown], [*lanes, ranks]).tolist(),
        "start": _ticks(spans.start[shown], end),
        "end": _ticks(spans.end[shown], end),
        "activity": packed(spans.activity[shown], "u1"),
        "label": packed(label_of[spans.site[shown]], "u2"),
        "labels": [("", "", ""), *(_label(trace.sites[site]) for site in labelled)],
        "messages": {
            "until": min(messages_until, end),
            "source": packed(lane_of[messages.source[sent]], "u2"),
            "target": packed(lane_of[messages.target[sent]], "u2"),
            "sent": _ticks(messages.sent[sent], end),
            "arrival": _ticks(messages.arrival[sent], end),
            "size": packed(messages.size[sent], "f4"),
        },
    }
    return detail, min(until, end)


def _earliest(items: Integers, times: Seconds, most: int) -> tuple[Integers, float]:
    """At most so many, and the time before which none is missing."""
    if len(items) <= most:
        return items, np.inf
    order = np.argpartition(times[items], most)
    return np.sort(items[order[:most]]), float(times[items[order[most]]])


def _label(site: Site) -> tuple[str, str, str]:
    """What is done, where, and the key of that line in the listing."""
    file, line = site.place
    place = f"{os.path.basename(file)[-40:]}:{line}" if file and line else ""
    return site.call[:40], place, line_key(file, line) if place else ""


def line_key(file: str, line: int) -> str:
    return f"{crc32(os.fsencode(file)):x}:{line}"


def _shares(spans: Spans, ranks: int, group: int, end: float) -> Seconds:
    """By group of ranks, activity and slice of time: the share of the ranks so occupied."""
    groups, width = -(-ranks // group), SLICES + 2
    row = (spans.rank // group * len(ACTIVITIES) + spans.activity).astype(np.int64) * width
    # Each end of a span is a step up or down, split between the two slices that it affects.
    steps = np.zeros(groups * len(ACTIVITIES) * width)
    for times, sign in ((spans.start, 1), (spans.end, -1)):
        fraction, whole = np.modf(times / end * SLICES)
        at = row + whole.astype(np.int64)
        steps += sign * np.bincount(at, 1 - fraction, len(steps))
        steps += sign * np.bincount(at + 1, fraction, len(steps))
    busy = steps.reshape(groups, len(ACTIVITIES), width).cumsum(axis=2)[:, :, :SLICES]
    members = np.minimum(group, ranks - group * np.arange(groups))[:, None, None]
    # A rank's threads can add up to more than one.
    shares: Seconds = busy / np.maximum(members, busy.sum(axis=1, keepdims=True))
    return shares


def _path(path: Path, end: float) -> dict[str, object] | None:
    """One piece for each stay on a rank, with the message that led there; or the longest."""
    if not len(path.rank):
        return None
    first = np.flatnonzero(np.diff(path.rank, prepend=-1))
    last = np.append(first[1:], len(path.rank)) - 1
    by_message = (path.kind[first] == RECEIVED) & (first > 0)
    arrival = np.where(by_message, path.end[first], path.start[first])
    stays = path.end[last] - path.start[first]
    kept = np.sort(np.argsort(-stays, kind="stable")[:MOST_PATH_PIECES])
    return {
        "whole": len(kept) == len(first),
        "rank": packed(path.rank[first[kept]], "u4"),
        "start": _ticks(path.start[first[kept]], end),
        "arrival": _ticks(arrival[kept], end),
        "end": _ticks(path.end[last[kept]], end),
    }


def _ticks(times: Seconds, end: float) -> str:
    return packed(np.rint(np.minimum(times / end, 1) * TICKS), "u4")


def _bytes(shares: Seconds) -> str:
    return packed(np.rint(shares.clip(0, 1) * 255), "u1")


def _about_shares(trace: Trace, group: int, end: float) -> str:
    rows = "one rank" if group == 1 else f"the average of {group:,} neighbouring ranks"
    return f"Each row is {rows}, averaged over slices of {wording.duration(end / SLICES)}." + _cut(
        trace
    )


def _about_detail(trace: Trace, lanes: int, ranks: int, until: float, end: float) -> str:
    note = ""
    if lanes < ranks:
        note += (
            f"These are {lanes} of the {ranks:,} ranks, with the messages among them: "
            "those longest on the critical path, and others evenly spread."
        )
    if until < end:
        note += f" The page has room for their first {wording.duration(until)} only."
    return (note + _cut(trace)).strip()


def _cut(trace: Trace) -> str:
    return "" if trace.complete else " The recording reached its limit before the run ended."

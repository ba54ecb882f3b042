"""A trace in the JSON of Chrome's trace viewer, which Perfetto opens. Times are microseconds."""

import json
import os
from collections.abc import Iterator

import numpy as np

from dryrank.analysis.tracing.sites import Site
from dryrank.analysis.tracing.trace import ACTIVITIES, COMPUTING, WAITING, Seconds, Trace, rows
from dryrank.formats import files

ARROW = '"name":"message","cat":"message","bp":"e"'  # each end binds to the slice round it


def write(trace: Trace, path: files.FilePath) -> None:
    with files.writing(path) as file:
        file.write('{"displayTimeUnit":"ns","traceEvents":[\n')
        file.write('{"ph":"M","name":"process_name","pid":0,"args":{"name":"dryrank"}}')
        for part in (_names, _slices, _arrows):
            file.writelines(f",\n{event}" for event in part(trace))
        file.write("\n]}\n")


def _names(trace: Trace) -> Iterator[str]:
    for number, (rank, thread) in enumerate(trace.threads.names):
        name = f"rank {rank}" + (f", thread {thread}" if thread else "")
        head = f'{{"ph":"M","pid":0,"tid":{number},"name":'
        yield f'{head}"thread_name","args":{{"name":"{name}"}}}}'
        yield f'{head}"thread_sort_index","args":{{"sort_index":{rank}}}}}'


def _slices(trace: Trace) -> Iterator[str]:
    spans, labels = trace.spans, dict[tuple[int, int], str]()
    start, end = _nanoseconds(spans.start), _nanoseconds(spans.end)
    threads = trace.threads.of_track[spans.track]
    for thread, site, activity, begins, ends in rows(
        threads, spans.site, spans.activity, start, end
    ):
        if (site, activity) not in labels:
            labels[site, activity] = _label(trace.sites[site], activity)
        times = f'"ts":{begins / 1000},"dur":{(ends - begins) / 1000}'
        yield f'{{"ph":"X","pid":0,"tid":{thread},{times},{labels[site, activity]}}}'


def _label(site: Site, activity: int) -> str:
    file, line = site.place
    name = site.label(activity == COMPUTING) + (" (waiting)" if activity == WAITING else "")
    fields = {
        "name": f"{name} {os.path.basename(file)}:{line}" if line else name,
        "cat": ACTIVITIES[activity],
        "args": {"file": file, "line": line},
    }
    return json.dumps(fields, separators=(",", ":"))[1:-1]


def _arrows(trace: Trace) -> Iterator[str]:
    """A viewer orders an arrow's ends by their slices' starts, so each end has its own slice."""
    messages, steps, threads = trace.messages, trace.steps, trace.threads.of_track
    shown = trace.deliveries()
    sending = threads[steps.track[messages.send[shown]]]
    posts = messages.post[shown]
    receiving = np.where(posts < 0, messages.target[shown], threads[steps.track[posts]])
    sent, arrival = _nanoseconds(messages.sent[shown]), _nanoseconds(messages.arrival[shown])
    for number, source, target, left, landed, size, tag in rows(
        shown, sending, receiving, sent, arrival, messages.size[shown], messages.tag[shown]
    ):
        details = f'"cat":"message","dur":0,"args":{{"bytes":{size},"tag":{tag}}}'
        for name, end, thread, time in (
            ("send", "s", source, left),
            ("arrival", "f", target, landed),
        ):
            where = f'"pid":0,"tid":{thread},"ts":{time / 1000}'
            yield f'{{"ph":"X",{where},"name":"{name}",{details}}}'
            yield f'{{"ph":"{end}",{where},{ARROW},"id":{number}}}'


def _nanoseconds(seconds: Seconds) -> Seconds:
    """Perfetto's own unit: rounding both ends to it keeps neighbouring slices from overlapping."""
    return np.rint(seconds * 1e9)

"""A trace as a GOAL schedule, with collectives spelled out as their messages.

Each message has its own tag, so a replay repeats this run's matching on any machine.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from dryrank.analysis.tracing import steps as kinds
from dryrank.analysis.tracing.trace import Integers, Trace, rows
from dryrank.errors import InputError
from dryrank.formats import files

Needs = dict[int, str]  # by operation: "requires" or "irequires"


def write(trace: Trace, path: files.FilePath) -> None:
    if trace.one_sided:
        raise InputError(
            f"cannot write {path}: GOAL has no one-sided operations; use .json or .otf2"
        )
    ranks = trace.tracks.rank[trace.steps.track]
    order = np.argsort(ranks, kind="stable")
    ends = np.searchsorted(ranks[order], np.arange(1, trace.ranks))
    with files.writing(path) as file:
        file.write(f"num_ranks {trace.ranks}\n")
        for rank, steps in enumerate(np.split(order, ends)):
            file.write(f"\nrank {rank} {{\n")
            file.writelines(Block(trace).lines(steps))
            file.write("}\n")


class Block:
    """One rank's operations. Each is named after its step."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.needs: defaultdict[int, Needs] = defaultdict(dict)  # of each track's next operation
        self.posted: defaultdict[int, Needs] = defaultdict(dict)  # in each collective's round
        self.owed = 0.0  # nanoseconds lost to rounding so far

    def lines(self, chosen: Integers) -> Iterator[str]:
        trace, steps, messages = self.trace, self.trace.steps, self.trace.messages
        seconds = steps.end[chosen] - trace.start_of(chosen)
        for step, kind, track, link, duration in rows(
            chosen, steps.kind[chosen], steps.track[chosen], steps.link[chosen], seconds
        ):
            if kind == kinds.BEGIN and steps.previous[step] >= 0:
                self.needs[track] = dict(self.needs[steps.track[steps.previous[step]]])
            elif kind in (kinds.COMPUTE, kinds.MEASURED, kinds.OVERHEAD):
                yield from self._calc(step, track, duration)
            elif kind == kinds.SEND:
                what = f"send {messages.size[link]}b to {messages.target[link]} tag {link}"
                yield from self._post(step, track, what)
            elif kind == kinds.POST and link >= 0:
                what = f"recv {messages.size[link]}b from {messages.source[link]} tag {link}"
                yield from self._post(step, track, what)
            elif kind >= kinds.RECEIVED and trace.tracks.collective[track]:
                self._end_round(track)
            elif kind in (kinds.RECEIVED, kinds.SENT):
                operation = (messages.send if kind == kinds.SENT else messages.post)[link]
                self.needs[track][int(operation)] = "requires"
            elif kind == kinds.JOINED and link >= 0:
                self._end_round(other := int(steps.track[link]))
                self.needs[track] |= self.needs[other] | _completions(self.needs[track])
            elif kind == kinds.JOINED and duration:  # such as a file's time
                yield from self._calc(step, track, duration)

    def _calc(self, step: int, track: int, seconds: float) -> Iterator[str]:
        exact = seconds * 1e9 + self.owed
        whole = max(0, round(exact))
        self.owed = exact - whole
        self._end_round(track)
        yield from self._operation(step, track, f"calc {whole}")
        self.needs[track] = {step: "requires"}

    def _post(self, step: int, track: int, what: str) -> Iterator[str]:
        """A thread goes on once an operation has started; a collective posts a round at once."""
        yield from self._operation(step, track, what)
        if self.trace.tracks.collective[track]:
            self.posted[track][step] = "requires"
        else:
            self.needs[track] = {step: "irequires"}

    def _end_round(self, track: int) -> None:
        if track in self.posted:
            self.needs[track] = self.posted.pop(track)

    def _operation(self, step: int, track: int, what: str) -> Iterator[str]:
        yield f"l{step}: {what}\n"
        for earlier, relation in self.needs[track].items():
            yield f"l{step} {relation} l{earlier}\n"


def _completions(needs: Needs) -> Needs:
    return {operation: how for operation, how in needs.items() if how == "requires"}

"""The state of a Python loop, from the frames of the task that is in it."""

from collections.abc import Iterator
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from itertools import islice
from types import CodeType, FrameType

from dryrank.ranks.waiting import loops
from dryrank.ranks.waiting.probe import State
from dryrank.ranks.waiting.values import Unknown, Walk
from dryrank.source.places import OURS, author
from dryrank.source.trees import Loop, loops_around
from dryrank.source.variables import variables_of

RESUMED = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR


class Frames:
    """Each method takes the innermost frame. What it learns of the source, it keeps."""

    def __init__(self) -> None:
        self._loops: dict[tuple[CodeType, int], list[Loop]] = {}
        self._turns: dict[tuple[CodeType, int, str], loops.Turn | None] = {}

    def state(self, innermost: FrameType | None, poll: str, effort: int) -> State | None:
        """`poll` is the call that the innermost frame is in, if it is one."""
        walk, callees = Walk(effort), []
        for frame in _outward(innermost):
            around = self._around(frame)
            # A generator's loop may go round once for each turn of its caller's.
            if any(map(loops.is_open, around)) and not frame.f_code.co_flags & RESUMED:
                break
            if not all(loops.is_open(each) or loops.is_over_a_variable(each) for each in around):
                return None
            callees.append(frame)
        else:
            return None
        turn = self._turn(frame, around, "" if callees else poll)
        if turn is None:
            return None
        variables = variables_of(frame)
        try:
            for each in (*callees, frame):
                walk.add_space(variables_of(each) if each is not frame else variables)
                walk.add_space(each.f_globals)
                walk.found.append((each.f_code, each.f_lasti))
            walk.add_space(frame.f_builtins)
            walk.add_names(turn.steering)
            for each in callees:
                walk.add_names(each.f_code.co_varnames + each.f_code.co_names)
        except (Unknown, RecursionError):
            return None
        counts = Walk(effort)
        try:
            counts.visit([variables.get(name, frame.f_globals.get(name)) for name in turn.counts])
        except (Unknown, RecursionError):
            return None
        flags = walk.prints, walk.looks_outside, walk.reads_memory
        return State(((frame, walk.found), walk.floats), (counts.found, counts.floats), *flags)

    def counts_to_an_end(self, innermost: FrameType | None) -> bool:
        around = [loop for frame in _outward(innermost) for loop in self._around(frame)]
        return bool(around) and all(map(loops.counts_to_an_end, around))

    def is_in_open_loop(self, innermost: FrameType | None) -> bool:
        around = next(filter(None, map(self._around, _outward(innermost))), [])
        return bool(around) and not loops.counts_to_an_end(around[-1])

    def _around(self, frame: FrameType) -> list[Loop]:
        key = frame.f_code, frame.f_lasti
        if key not in self._loops:
            self._loops[key] = loops_around(frame.f_code.co_filename, frame.f_lineno or 0)
        return self._loops[key]

    def _turn(self, frame: FrameType, around: list[Loop], poll: str) -> loops.Turn | None:
        key = frame.f_code, frame.f_lasti, poll
        if key not in self._turns:
            _, line, _, column = next(islice(key[0].co_positions(), frame.f_lasti // 2, None))
            self._turns[key] = loops.turn_of(around, poll, (line, column))
        return self._turns[key]


def _outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        if author(frame.f_code.co_filename) != OURS:
            yield frame
        frame = frame.f_back

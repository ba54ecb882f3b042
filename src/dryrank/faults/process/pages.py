"""The loads and stores of compiled ranks, which libmpi's guard catches by protecting pages.

Each access to a protected page costs microseconds, so every place in the program has an allowance.
"""

import linecache
import os
import re
import signal
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import numpy as np

from dryrank import wording
from dryrank.engine.result import Finding, Place
from dryrank.engine.task import Task
from dryrank.faults.inspector import finding_of
from dryrank.faults.process.instructions import LONGEST, Operand, operand_of
from dryrank.faults.races.detector import RaceDetector
from dryrank.faults.races.footprint import Footprint, Scattered
from dryrank.mpi.state import place_of
from dryrank.ranks.process import activity, places
from dryrank.ranks.process.guest import ProcessGuest
from dryrank.ranks.process.libmpi import layout
from dryrank.ranks.process.rank import Lane, ProcessRank

# Counted in faults: for one stretch between calls, for each place, and for the whole execution
LEAST_TRAPS, MOST_TRAPS, TRAPS_A_SITE, TRAPS_AT_FIRST = 200, 3000, 6000, 40_000
TRAPS_A_CALL = 2  # that are added, which bounds the cost of a long run
# Linux cannot deliver one of these while the stack is protected.
UNTIMELY = (signal.SIGALRM, signal.SIGPROF, signal.SIGVTALRM, signal.SIGCHLD, signal.SIGUSR1)
NEARBY = 4  # lines round a load, in which its loop is looked for
MOST_PLACES = 3
REASONS = {
    layout.TOO_COSTLY: "it would have cost too much",
    layout.DISTURBED: "the rank used threads, signals or an unusual system call",
    layout.UNSUPPORTED: "that needs x86-64 and Linux 5.11",
}
_LOOP = re.compile(r"(?i)\bwhile\b|\bdo\b(?! +\w+ *=)|for *\([^;]*; *[;!]")  # with no count
_SYNC = re.compile(r"(?i)win_sync")
_MEETING = re.compile(r"(?i)barrier|win_fence")
_ATOMIC = re.compile(r"(?i)atomic|__sync_")


class Range(NamedTuple):
    start: int
    stop: int
    is_readable: bool


class Instruction(NamedTuple):
    place: Place | None
    operand: Operand
    is_users: bool
    polls: bool | None  # None if there is no source to tell by


@dataclass
class Guarded:
    """One rank."""

    code: places.Code
    instructions: dict[tuple[int, ...], Instruction] = field(default_factory=dict)
    ranges: list[Range] = field(default_factory=list)
    is_calm: dict[int, bool] = field(default_factory=dict)  # it has no untimely handler, by site
    # Of the stretch since its latest call
    site: int = 0
    place: Place | None = None
    after_sync: bool = False
    allowance: int = 0
    matters: bool = False  # or else only freed memory is watched


class Pages:
    def __init__(self, races: RaceDetector) -> None:
        self.races = races
        self.ranks: dict[ProcessRank, Guarded] = {}
        self.credit = TRAPS_AT_FIRST
        self.spent: Counter[int] = Counter()  # by site
        self.lapses: dict[tuple[Place | None, int], set[int]] = {}
        self.has_atomics = False  # by which ranks may order their use of shared memory unseen

    def guard(self, task: Task, rank: ProcessRank) -> None:
        """Say what the rank is to watch until its next call."""
        rank.header[layout.TRAPS] = 0
        if not (rank.active and self.races.is_watching(rank)):
            return
        if rank not in self.ranks:
            try:
                self.ranks[rank] = Guarded(places.Code(rank.space.pid))
            except OSError:  # it has died
                return
        own, lane = self.ranks[rank], cast(Lane, task.body)
        self.credit += TRAPS_A_CALL
        self.spent[lane.site] -= TRAPS_A_CALL
        if lane.function.is_placed:
            own.place, own.after_sync = place_of(task), lane.function.name == "Win_sync"
        own.site, own.matters = lane.site, self.races.is_in_use(rank)
        allowance = min(MOST_TRAPS, self.credit, TRAPS_A_SITE - self.spent[lane.site])
        if lane.site not in own.is_calm:
            own.is_calm[lane.site] = not activity.handles(rank.space.pid, *UNTIMELY)
        if rank.has_threads() or not own.is_calm[lane.site]:
            rank.watch[layout.LAPSE] = layout.DISTURBED
        elif allowance < LEAST_TRAPS:
            rank.watch[layout.LAPSE] = layout.TOO_COSTLY
        elif self._publish(rank, own):
            rank.header[layout.TRAPS] = own.allowance = allowance
            rank.space.is_guarded = True

    def collect(self, task: Task, rank: ProcessRank) -> None:
        """Tell the detector of what the rank has done since."""
        own, area = self.ranks.get(rank), rank.watch
        if own is None:
            return
        if own.allowance:
            used = own.allowance - rank.header[layout.TRAPS]
            self.credit -= used
            self.spent[own.site] += used
            own.allowance, rank.space.is_guarded = 0, False
        if lapse := area[layout.LAPSE]:
            area[layout.LAPSE] = 0
            if own.matters:
                self.lapses.setdefault((own.place, lapse), set()).add(rank.rank)
                self.races.may_have_polled(task)
        hits, area[layout.LOGGED] = area[layout.LOGGED], 0
        for at in range(layout.LOG, layout.LOG + hits * layout.HIT_WORDS, layout.HIT_WORDS):
            self._hit(task, rank, own, area[at : at + layout.HIT_WORDS].tolist())

    def remarks(self) -> Iterator[Finding]:
        if self.lapses:
            lapses = list(self.lapses.items())
            reasons = dict.fromkeys(REASONS[reason] for (_, reason), _ in lapses)
            located = {place: wording.ranks(ranks) for (place, _), ranks in lapses[:MOST_PLACES]}
            count = len({place for (place, _), _ in lapses})
            yield finding_of(
                "unwatched",
                f"not all loads and stores were watched after {wording.count(count, 'call')}",
                set().union(*self.lapses.values()),
                list(located.items()),
                f"The watch ended because {', or '.join(reasons)}. There, only races between "
                "calls of MPI, and changes to a buffer that is being sent, can be found.",
                "check with a smaller input, few steps and one thread",
            )

    def _publish(self, rank: ProcessRank, own: Guarded) -> bool:
        wanted = self.races.watched(rank, layout.MOST_RANGES)
        if wanted is None:  # those of before are still worth a look
            rank.watch[layout.LAPSE] = layout.TOO_COSTLY
            return bool(own.ranges)
        spans = {Range(*self._there(rank, each), is_readable) for each, is_readable in wanted}
        spans |= {Range(at, at + len(block), False) for at, block in rank.space.mapped.items()}
        ranges = [part for each in spans for part in self._writable(rank, own, each)]
        ranges = sorted(ranges, key=lambda each: (not each.is_readable, each))[: layout.MOST_RANGES]
        if ranges != own.ranges:
            own.ranges, rank.watch[layout.RANGE_COUNT] = ranges, len(ranges)
            for at, word in enumerate(word for each in ranges for word in each):
                rank.watch[layout.RANGES + at] = word
        return bool(ranges)

    def _there(self, rank: ProcessRank, footprint: Footprint) -> tuple[int, int]:
        """What lies here is in a shared block, which is watched whole."""
        return (footprint.start, footprint.stop) if footprint.space is rank.space else (0, 0)

    def _writable(self, rank: ProcessRank, own: Guarded, span: Range) -> Iterator[Range]:
        """The guard makes a page readable and writable again, so it must have been just that."""
        if span.start < span.stop:
            self._find(rank, own, span.start, span.stop - 1)
            for start, stop, permissions, _, _ in own.code.mappings:
                if start < span.stop and span.start < stop and permissions.startswith("rw-"):
                    yield Range(max(start, span.start), min(stop, span.stop), span.is_readable)

    def _find(self, rank: ProcessRank, own: Guarded, *addresses: int) -> None:
        """See that the list of the rank's mappings has these."""
        code = own.code
        if not all(any(each[0] <= at < each[1] for each in code.mappings) for at in addresses):
            code.refresh()
            for start, stop, _, _, file in code.parts:
                if file == code.program:
                    rank.watch[layout.PROGRAM_START], rank.watch[layout.PROGRAM_STOP] = start, stop

    def _hit(self, task: Task, rank: ProcessRank, own: Guarded, hit: list[int]) -> None:
        frames = tuple(filter(None, hit[layout.FRAMES :]))
        if frames not in own.instructions:
            if rank.status is not None:
                return
            own.instructions[frames] = _instruction(rank, own.code, frames)
        place, operand, is_users, polls = own.instructions[frames]
        writes = bool(hit[layout.FLAGS] & layout.WRITES)
        footprint = _footprint(rank, hit, operand)
        if operand.is_vector and not writes:
            # A library looks past the end of a string, and a vector loop between its elements.
            is_meant = is_users or hit[layout.FLAGS] & layout.AT_SOURCE
            if not is_meant or self.races.has_gaps_under(rank, footprint):
                return
        if footprint.space is None:
            self.has_atomics |= operand.is_atomic
            if self.has_atomics:
                return
        if polls is None:
            polls = own.after_sync or cast(Lane, task.body).function.name == "Win_sync"
        with cast(ProcessGuest, rank.guest).being_at(place):
            self.races.touch(task, footprint, writes, polls and not writes)


def _instruction(rank: ProcessRank, code: places.Code, addresses: tuple[int, ...]) -> Instruction:
    frames = code.frames((addresses[0] + 1, *addresses[1:]))
    place = places.Site(frames, code.program).place()
    operand = operand_of(rank.space.read(addresses[0], LONGEST))
    rank.space.fault = None  # its code may end before those bytes do
    is_users = bool(frames) and places.Site(frames[:1], code.program).place() is not None
    if place is None or not (line := linecache.getline(*place)):
        return Instruction(place, operand, is_users, None)
    is_atomic = operand.is_atomic or bool(_ATOMIC.search(line + os.path.basename(place.file)))
    return Instruction(place, operand._replace(is_atomic=is_atomic), is_users, _polls(place))


def _polls(place: Place) -> bool:
    """Whether a load may decide when a loop ends that waits by calling Win_sync."""
    before, (line, *after) = (
        [linecache.getline(place.file, place.line + step) for step in steps]
        for steps in (range(-NEARBY, 0), range(NEARBY + 1))
    )
    near = "".join([*before, line, *after])
    if not _SYNC.search(near) or _LOOP.search(line):
        return bool(_SYNC.search(near))
    is_inside = any(_LOOP.search(each) and _indent(each) < _indent(line) for each in before)
    return (is_inside or bool(_LOOP.search(after[0]))) and not _MEETING.search(near)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _footprint(rank: ProcessRank, hit: list[int], operand: Operand) -> Footprint:
    stride, count, width = hit[layout.STRIDE], hit[layout.COUNT], operand.width
    space, start = rank.space.home_of(hit[layout.ADDRESS] + min(0, stride * (count - 1)))
    stride = abs(stride)
    if operand.is_vector and (count > 1 and stride != width or not start % 4096):
        width = min(width, 4)  # one that comes from the page before is told at this one's start
    stop = start + stride * (count - 1) + width
    if stride <= width:
        return Footprint(start, stop, space)
    starts = start + stride * np.arange(count)
    return Scattered(start, stop, (starts, starts + width), space)

"""Loops that wait by asking again and again: they let time pass, and they come to an end."""

import operator
from collections.abc import Iterable
from types import FrameType
from typing import TYPE_CHECKING, Any

from dryrank.engine.actors import Operation
from dryrank.engine.task import Task
from dryrank.runtime import threads
from dryrank.runtime.loops import Loops, Turn
from dryrank.runtime.places import calling_frame
from dryrank.runtime.process import PythonProcess, simulating

if TYPE_CHECKING:
    from dryrank.runtime.interpreter import Interpreter

TURN = 1e-6  # the least time between two polls: about one turn of a loop in Python
FREE_READINGS = 100  # of a clock that stands still, before it is made to move
HASTE = 1e-3  # a loop that waits for a time may overshoot by this share of its wait
LONGEST_TIMEOUT = 1e6  # a loop that still reads the clock after this long has no timeout
LOOKS_AT_MEMORY = 16


def failed(task: Task, operations: Iterable[Operation] = ()) -> None:
    """A test or probe found nothing. `operations` are those that it tested."""
    if isinstance(task.owner, PythonProcess):
        task.owner.interpreter.polling.failed(task, operations)


def retry(task: Task) -> None:
    """A call may be one turn of a loop that waits for something we cannot see."""
    if isinstance(task.owner, PythonProcess):
        task.owner.interpreter.polling.retry(task)


class Streak:
    """A task's calls from one place, with no call from elsewhere between them."""

    def __init__(self, site: object, clock: float) -> None:
        self.site = site
        self.began = self.previous = clock
        self.calls = 0
        self.variables: list[Any] | None = None
        self.timed = False  # it provably does nothing but wait, and it reads the clock


class Record:
    """What one task has been asking."""

    def __init__(self) -> None:
        self.polls = Streak(None, 0.0)
        self.readings = Streak(None, 0.0)
        self.last_poll = self.last_reading = -1.0
        self.same_readings = 0
        self.sleep_until: float | None = None
        self.epoch = -1
        self.in_vain = 0  # polls and sleeps since the last message anywhere
        self.vain_since = 0.0
        self.memory_site: object = None
        self.memory_looks = 0


class Polling:
    def __init__(self, interpreter: "Interpreter", limit: int) -> None:
        self.interpreter = interpreter
        self.network = interpreter.engine.network
        self.limit = limit
        self.loops = Loops()
        self.records: dict[Task, Record] = {}
        self.epoch = -1
        self.pollers = 0  # tasks that have asked in vain in this epoch

    def _record(self, task: Task) -> Record:
        record = self.records.get(task)
        if record is None:
            record = self.records[task] = Record()
        return record

    def failed(self, task: Task, operations: Iterable[Operation]) -> None:
        record, frame = self._record(task), calling_frame()
        streak = record.polls = _continued(record.polls, frame, task.clock)
        period, streak.previous = task.clock - streak.previous, task.clock
        turn = self._idle_turn(streak, frame)
        # Operations whose end is known already will not wake a dozing task.
        ends = [op.time for op in operations if op.done and op.time > task.clock]
        if turn is None or turn.polls != 1 or turn.clocks or threads.others(task):
            self.retry(task, min(ends, default=None))
            return
        start = task.clock
        task.doze(min(ends, default=None))
        streak.site = None
        if turn.sleeps == 1 and period > 0:  # the loop keeps its rhythm
            record.sleep_until = task.clock + (start - task.clock) % period

    def retry(self, task: Task, until: float | None = None) -> None:
        record = self._record(task)
        if self._gives_up(task, record, until):
            return
        if task.clock < record.last_poll + TURN:
            task.spend(record.last_poll + TURN - task.clock)
        record.last_poll = task.clock

    def sleep(self, task: Task, seconds: float) -> None:
        record = self._record(task)
        if record.sleep_until is not None:
            seconds, record.sleep_until = max(0.0, record.sleep_until - task.clock), None
        task.sleep(seconds)
        if seconds:
            self._gives_up(task, record, None)
        else:
            self.retry(task)
        task.sync()

    def read_clock(self, task: Task) -> None:
        record, frame = self._record(task), calling_frame()
        streak = record.readings = _continued(record.readings, frame, task.clock)
        turn = self._idle_turn(streak, frame)
        if turn is not None and turn.clocks:
            streak.timed = True
        stands_still = task.clock == record.last_reading
        record.same_readings = record.same_readings + 1 if stands_still else 0
        step = TURN if record.same_readings > FREE_READINGS else 0.0
        if streak.timed and self._still_idle(streak, frame):
            step = max(TURN, HASTE * (task.clock - streak.began)) - (task.clock - streak.previous)
        if step > 0:
            task.sleep(step)
        streak.previous = record.last_reading = task.clock

    def _still_idle(self, streak: Streak, frame: FrameType | None) -> bool:
        """A timed loop that has been left, or has begun to work, must start its case again."""
        turn = None if frame is None else self.loops.idle_turn(frame)
        streak.timed = turn is not None and _same(turn.variables(), streak.variables)
        if not streak.timed:
            streak.site = None
        return streak.timed

    def _idle_turn(self, streak: Streak, frame: FrameType | None) -> Turn | None:
        """The loop's turn, if it does nothing and two in a row began with the same variables."""
        calls = streak.calls
        # Reading the loop costs far more than a poll, so look ever more rarely.
        first, second = (
            calls > 1 and not calls & (calls - 1),
            calls > 2 and not calls - 1 & calls - 2,
        )
        if frame is None or not (first or second):
            return None
        turn = self.loops.idle_turn(frame)
        before, streak.variables = streak.variables, None if turn is None else turn.variables()
        return turn if second and _same(streak.variables, before) else None

    def _gives_up(self, task: Task, record: Record, until: float | None) -> bool:
        """After very many polls with no message anywhere, take a loop for a wait."""
        if self.epoch != self.network.messages:
            self.epoch, self.pollers = self.network.messages, 0
        if record.epoch != self.epoch:
            record.epoch, record.in_vain, record.vain_since = self.epoch, 0, task.clock
            self.pollers += 1
        record.in_vain += 1
        if not self._is_stuck(task):
            return False
        waited = task.clock - record.vain_since
        if any(not (other.awaited or self._is_stuck(other)) for other in threads.others(task)):
            return False
        if record.last_reading > task.clock - 2 * HASTE * waited and waited < LONGEST_TIMEOUT:
            task.sleep(HASTE * waited)  # it may have a timeout, so hurry to that
            return True
        polls, record.in_vain = record.in_vain, 0
        if not self.loops.must_end(calling_frame()):
            task.doze(until)
            self.interpreter.warn(
                "long-polling",
                "a loop polled so long in vain that it was left to wait for the next message",
                why=f"After {polls:,} turns with no message anywhere, the rest were not run.",
                cure="wait with a blocking call",
                severity="advice",
            )
        return True

    def _is_stuck(self, task: Task) -> bool:
        record = self._record(task)
        return record.epoch == self.epoch and record.in_vain * min(self.pollers, 100) > self.limit

    def look_for_memory_spin(self, task: Task, frame: FrameType) -> None:
        """Called now and then from a timer: such a loop would never let another task run."""
        if task.calls or not self.loops.spins_on_memory(frame):
            return
        record, site = self._record(task), (id(frame), self.loops.around(frame)[-1])
        record.memory_looks = record.memory_looks + 1 if site == record.memory_site else 0
        record.memory_site = site
        if not record.memory_looks:
            return
        self.interpreter.warn(
            "memory-spin",
            "a loop waits for plain memory to change, so the time that it takes is a guess",
            why="With no call in the loop, the simulation cannot see when the wait is over.",
            cure="call Win.Sync() or time.sleep() in the loop, or wait on an Event",
        )
        with simulating():
            if task.queue.size and record.memory_looks < LOOKS_AT_MEMORY:
                pause = TURN * 8**record.memory_looks
                task.sleep(max(0.0, task.queue.next_time() - task.clock) + pause)
                task.sync()
            else:
                task.doze()
                record.memory_site = None


def _continued(streak: Streak, frame: FrameType | None, clock: float) -> Streak:
    site = frame and (id(frame), frame.f_code.co_firstlineno, frame.f_lasti)
    if site != streak.site:
        streak = Streak(site, clock)
    streak.calls += 1
    return streak


def _same(these: list[Any] | None, those: list[Any] | None) -> bool:
    if these is None or those is None or len(these) != len(those):
        return False
    return all(map(operator.is_, these, those))

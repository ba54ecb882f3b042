"""Loops that watch a window, in a spin lock for instance, wait until there is news.

Their requests are messages, so the runtime's own rule for polling never takes them for waits.
"""

import sys
from dataclasses import dataclass, field
from types import FrameType
from typing import Any
from zlib import crc32

import numpy as np

from dryrank.engine.actors import Operation
from dryrank.engine.messages import Message, Receive
from dryrank.engine.task import Task
from dryrank.faults.exploration.patience import OTHER_POLLS
from dryrank.mpi.collective.meeting import Call
from dryrank.mpi.observer import MPIObserver
from dryrank.mpi.onesided.access import Access
from dryrank.mpi.onesided.observer import Synchronisation
from dryrank.mpi.onesided.port import Port
from dryrank.mpi.onesided.window import Attachments
from dryrank.mpi.p2p.transfer import Sending
from dryrank.runtime.places import USER, author, user_line

LOOK_EVERY = 120  # calls that complete accesses; a turn of most loops makes a divisor of it
LOOKS = 4  # at variables that stay the same, before a loop is taken for a wait
LARGEST_COMPARED = 4096  # bytes of an array


class Watching(Operation):
    def describe(self) -> str:
        return "for a window to change"


@dataclass
class Spin:
    """What a task has done since the latest news."""

    news: int
    calls: int = 0
    looks: int = 0  # that found the same variables
    variables: object = None
    reading: float = -1.0  # when it last read a clock
    targets: set[object] = field(default_factory=set)


class Spins(MPIObserver):
    def __init__(self) -> None:
        self.news = 0
        self.spins: dict[Task, Spin] = {}
        self.ports: set[Port] = set()
        self.targets = 0  # how often a task has turned to a new one
        self.at_last_standstill: object = None
        self.waiting: dict[Task, Watching] = {}

    def matched(self, message: Message, receive: Receive) -> None:
        if isinstance(message, Sending):
            self.news += 1

    def collective_entered(self, task: Task, call: Call) -> None:
        self.news += 1

    def access_issued(self, task: Task, access: Access) -> None:
        self._turn_to(task, (access.port, access.rank, access.target.offset))

    def window_created(self, task: Task, port: Port) -> None:
        self.ports.add(port)

    def window_freed(self, task: Task, port: Port) -> None:
        self.ports.remove(port)

    def access_performed(self, access: Access) -> None:
        if access.changed and not access.left_as_found():
            self.news += 1
            self._wake()

    def synchronised(self, task: Any, port: Port, what: Synchronisation) -> None:
        if what.name.startswith("Lock"):
            self._turn_to(task, (port, what.ranks[0], user_line()))
        if not what.name.startswith(("Flush", "Unlock")):
            return
        spin = self._spin(task)
        spin.calls += 1
        if not spin.calls % LOOK_EVERY and self._is_in_vain(task, spin):
            task.sync()
            if spin.news == self.news:
                self.waiting[task] = Watching(task.owner)
                task.wait(self.waiting[task])

    def unblock(self) -> bool:
        """A loop may have missed a plain store, or may hold up a rank that wants its lock."""
        if not self.waiting:
            return False
        contents = [crc32(memory) for port in self.ports for memory in _memories(port)]
        before, self.at_last_standstill = (
            self.at_last_standstill,
            (self.news, self.targets, contents),
        )
        if before == self.at_last_standstill:
            return False
        self._wake()
        return True

    def _turn_to(self, task: Task, target: object) -> None:
        """A loop that keeps finding new targets may be walking a list."""
        spin = self._spin(task)
        if target not in spin.targets:
            spin.targets.add(target)
            spin.calls = spin.looks = 0
            self.targets += 1

    def _spin(self, task: Task) -> Spin:
        spin = self.spins.get(task)
        if spin is None or spin.news != self.news:
            spin = self.spins[task] = Spin(self.news)
        return spin

    def _wake(self) -> None:
        waiting, self.waiting = self.waiting, {}
        for task, watching in waiting.items():
            watching.complete(task.queue.now)

    @staticmethod
    def _is_in_vain(task: Any, spin: Spin) -> bool:
        polling, frame = task.owner.interpreter.polling, sys._getframe()
        record = polling.records.get(task)
        before, spin.reading = spin.reading, -1.0 if record is None else record.last_reading
        if before != spin.reading or polling.loops.must_end(frame):  # it may have a timeout
            return False
        earlier, spin.variables = spin.variables, (user_line(), _variables(frame))
        spin.looks = spin.looks + 1 if earlier == spin.variables else 0
        return spin.looks >= LOOKS or spin.calls > OTHER_POLLS


def _memories(port: Port) -> list[memoryview]:
    exposure = port.exposure
    return (
        list(exposure.regions.values()) if isinstance(exposure, Attachments) else [exposure.memory]
    )


def _variables(frame: FrameType | None) -> list[object]:
    found = []
    while frame is not None:
        if author(frame.f_code.co_filename) == USER:
            found += [_summary(value, 2) for value in frame.f_locals.values()]
            found += [_summary(frame.f_globals.get(name), 2) for name in frame.f_code.co_names]
        frame = frame.f_back
    return found


def _summary(value: Any, depth: int) -> object:
    """Something that changes when the value does, as far as that is quick to see."""
    kind = type(value)
    if issubclass(kind, int | float | complex | str | np.number):
        return repr(value) if value != value else value
    if kind is np.ndarray:
        return value.flat[:: 1 + value.nbytes // LARGEST_COMPARED].tobytes()
    if kind in (list, tuple, set, dict):
        items = value.values() if kind is dict else value
        return len(value), [
            _summary(item, depth - 1) for item in items if depth and len(value) < 99
        ]
    if kind.__module__ not in sys.stdlib_module_names and hasattr(value, "__dict__") and depth:
        return _summary(vars(value), depth)
    return kind

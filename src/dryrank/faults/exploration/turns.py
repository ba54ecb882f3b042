"""When choices are made: one at a time, each after the rest of the program has gone quiet.

Everything that needs no choice runs in one order only, since no other order could change what a
rank sees. That is the partial-order reduction. What has not turned up by the time of a choice is
reached by the choice to wait, which rules out the options that were on offer (a sleep set).
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property
from math import inf
from typing import Any

from dryrank.engine.actors import Operation
from dryrank.engine.events import Event, EventQueue
from dryrank.engine.result import Place
from dryrank.engine.task import Task
from dryrank.faults.exploration.schedule import Choice
from dryrank.mpi.state import Universe

Guide = Callable[[int, Choice], int]  # from the number of a turn and its choice, to the pick

# In simulated seconds. Ranks that sleep or spin are not waited for, or timeouts would run out.
PATIENCE = 200e-6
SHORTEST_WAIT = 1e-6


class Turns(Event):
    def __init__(self, guide: Guide) -> None:
        self.processes: list[Any] = []
        self.guide = guide
        self.trail: list[Choice] = []
        self.due: deque[tuple[float, Callable[[bool], None]]] = deque()
        # Who waits for a latecomer: since when, and how to end that.
        self.sleepers: dict[object, tuple[float, Callable[[], None]]] = {}
        self.cut_short = False  # whether a wait was refused that might have led somewhere

    @cached_property
    def universe(self) -> Universe:
        universe: Universe = self.processes[0].universe
        return universe

    @cached_property
    def queue(self) -> EventQueue:
        return self.universe.engine.queue

    def put_off(self, decide: Callable[[bool], None]) -> None:
        """Call `decide` when its turn comes, with whether anything else can still happen."""
        self.due.append((self.queue.now + PATIENCE, decide))
        if len(self.due) == 1:
            self.queue.schedule(self, self.queue.now)

    def fire(self) -> None:
        queue = self.queue
        deadline, decide = self.due[0]
        upcoming = queue.next_time()
        if upcoming <= deadline:
            queue.schedule(self, max(upcoming, queue.now + SHORTEST_WAIT))
            return
        decide(upcoming < inf or len(self.due) > 1)
        self.due.popleft()
        if self.due:
            queue.schedule(self, queue.now)

    def await_turn(self, task: Task) -> bool:
        """Hold the running task until its turn, and say whether anything else can still happen."""
        gate = Operation(task.owner)

        def open_gate(is_busy: bool) -> None:
            gate.note = is_busy
            gate.complete(self.queue.now)

        task.sync()
        self.put_off(open_gate)
        task.wait(gate)
        return bool(gate.note)

    def choose(
        self, rank: int, place: Place | None, takes: str, options: Sequence[object], may_wait: bool
    ) -> Choice:
        choice = Choice(rank, place, takes, options, may_wait)
        if len(options) > 1 or may_wait:
            choice.pick = self.guide(len(self.trail), choice)
            self.trail.append(choice)
        return choice

    def sleep(self, task: Task, gate: Operation) -> bool:
        """Hold the running task until a latecomer opens the gate, and say if one did."""

        def give_up() -> None:
            gate.note = False
            gate.complete(self.queue.now)

        self.sleepers[gate] = self.queue.now, give_up
        task.wait(gate)
        self.sleepers.pop(gate, None)
        return gate.note is None

    def wake_all(self) -> float:
        """Let those who wait take what they had passed over, and return the longest wait."""
        sleepers, self.sleepers = self.sleepers, {}
        for _, give_up in sleepers.values():
            give_up()
        return self.queue.now - min(since for since, _ in sleepers.values())

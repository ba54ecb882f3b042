# cython: boundscheck=False, wraparound=False, cdivision=True
"""Run a GOAL schedule: post each operation once all that it depends on has happened."""

from array import array
from typing import Any

import numpy as np

from dryrank.engine.actors import Actor, Operation, Process
from dryrank.engine.cache import fetch_at
from dryrank.engine.engine import Engine
from dryrank.engine.events import Event
from dryrank.engine.messages import STANDARD, TAKE
from dryrank.models.replay.goal import CALC, COMPLETE, SEND, STARTED, Goal

ROW = 6  # ints for each operation


class Lane(Actor):
    """One processor of a rank. `line` is that of the operation which it is posting."""

    line: int


class Due(Event):
    """A milestone that was known before its time."""

    player: "Player"
    milestone: int

    def fire(self) -> None:
        self.player.reach(self.milestone, self.player.queue.now)


class Player(Operation):
    """The waiter of every operation, whose `label` is the milestone that it stands for."""

    def __init__(self, goal: Goal, engine: Engine) -> None:
        self.queue = engine.queue
        self.network = engine.network
        self.processes = engine.processes
        self.goal = goal
        count = goal.operations
        # A rank's rows cost a page walk in each table, so these three are columns of one.
        table = np.zeros(ROW * (count + 1), np.intc)
        ready: Any = table.view(np.double)[:: ROW // 2]
        first = table[2 :: ROW // 2]  # by milestone, into `dependents`
        needs, dependents = table[3::ROW][:count], np.empty(goal.dependencies, np.intc)
        self.first, self.needs, self.dependents = first.data, needs.data, dependents.data
        self.ready = ready.data
        self.addresses = array("q", [table.ctypes.data, dependents.ctypes.data])
        self._index(goal)
        self.unfinished = count
        self.lanes = [Lane(process, self.queue, 0.0) for process in self.processes]
        self.further_lanes: dict[tuple[int, int], Lane] = {}
        self.idle_from = array("d", bytes(8 * goal.ranks))
        self.released: list[int] = np.flatnonzero(needs == 0).tolist()
        self.in_order = False
        self.queue.schedule(self, 0.0)

    def _index(self, goal: Goal) -> None:
        """Sort the dependencies by milestone, by counting them."""
        for pair in range(goal.dependencies):
            self.first[goal.pairs[2 * pair] + 2] += 1
            self.needs[goal.pairs[2 * pair + 1]] += 1
        for milestone in range(2, 2 * goal.operations + 2):
            self.first[milestone] += self.first[milestone - 1]
        for pair in range(goal.dependencies):
            milestone = goal.pairs[2 * pair] + 1
            self.dependents[self.first[milestone]] = goal.pairs[2 * pair + 1]
            self.first[milestone] += 1

    def _warm(self, operation: int) -> None:
        """A rank's next operations are usually those that are written next."""
        self.goal.warm(operation + 3)
        fetch_at(self.addresses[0] + 4 * ROW * (operation + 4), 1)
        fetch_at(self.addresses[1] + 4 * (self.first[2 * operation] + 4), 1)

    def fire(self) -> None:
        """Post what has been released: by rank, and then sends, receives and calcs."""
        released, self.released = self.released, []
        if not self.in_order:
            released.sort(key=self._order)
        self.in_order = True
        for operation in released:
            self._post(operation)

    def notify(self, completed: Operation) -> None:
        operation = completed.label >> 1
        if completed.label & 1 == STARTED:
            self._expect(completed.label, completed.begun)
            if self.goal.kind(operation) == CALC:
                self._computed(operation, completed.owner, completed.begun, completed.time)
            return
        process = completed.owner
        idle_from = self.idle_from[process.rank]
        if completed.begun > idle_from:
            process.waiting += min(completed.begun, completed.time) - idle_from
        if self.network.observer is not None:
            self._tell_of_wait(operation, completed)
        self._finish(operation, process, completed.time)
        self.network.recycle(completed)

    def reach(self, milestone: int, time: float) -> None:
        for at in range(self.first[milestone], self.first[milestone + 1]):
            operation = self.dependents[at]
            self.ready[operation] = max(self.ready[operation], time)
            self.needs[operation] -= 1
            if self.needs[operation] == 0:
                if not self.released:
                    self.queue.wake(self, self.queue.now)
                elif self._order(operation) < self._order(self.released[len(self.released) - 1]):
                    self.in_order = False
                self.released.append(operation)

    def _post(self, operation: int) -> None:
        self._warm(operation)
        lane = self._lane(operation)
        process = lane.owner
        # A network that queues jobs itself knows when the processor is free.
        busy_until = 0.0 if self.queue.wakes_at_once else lane.clock
        lane.clock = start = max(self.ready[operation], busy_until)
        peer, tag, size = (
            self.goal.peer(operation),
            self.goal.tag(operation),
            self.goal.size(operation),
        )
        posted: Operation | None = None
        if self.goal.kind(operation) == CALC:
            hold = self.network.occupy(lane, size / 1e9 / process.speed)
        elif self.goal.kind(operation) == SEND:
            posted = message = self.network.new_message()
            message.fill(process, self.processes[peer], 0, process.rank, tag, size, STANDARD)
            self._watch(message, 2 * operation + COMPLETE)
            hold = self.network.send(lane, message)
        else:
            posted = receive = self.network.new_receive()
            receive.fill(process, 0, peer, tag, TAKE)
            self._watch(receive, 2 * operation + COMPLETE)
            hold = self.network.receive(lane, receive, start)
        if hold is None:
            self._expect(2 * operation + STARTED, start)
            if posted is None:
                self._computed(operation, process, start, lane.clock)
        elif hold.done:
            self._expect(2 * operation + STARTED, start)
        elif posted is None or self.first[2 * operation] < self.first[2 * operation + 1]:
            self._watch(hold, 2 * operation + STARTED)

    def _computed(self, operation: int, process: Process, start: float, end: float) -> None:
        process.computing += end - start
        if self.network.observer is not None:
            self.network.observer.computed(self._lane(operation), start, end)
        self._finish(operation, process, end)

    def _finish(self, operation: int, process: Process, end: float) -> None:
        self.unfinished -= 1
        process.finish = max(process.finish, end)
        self.idle_from[process.rank] = max(self.idle_from[process.rank], end)
        self._expect(2 * operation + COMPLETE, end)

    def _expect(self, milestone: int, time: float) -> None:
        if self.first[milestone] == self.first[milestone + 1]:
            return
        if self.queue.wakes_at_once:
            self.reach(milestone, time)
        else:
            due = Due.__new__(Due)
            due.player = self
            due.milestone = milestone
            self.queue.schedule(due, time)

    def _watch(self, operation: Operation, milestone: int) -> None:
        operation.waiter = self
        operation.label = milestone

    def _lane(self, operation: int) -> Lane:
        rank, unit = self.goal.rank(operation), self.goal.unit(operation)
        lane = self.lanes[rank]
        if unit & 0xFFFF:
            key = rank, unit & 0xFFFF
            lane = self.further_lanes.setdefault(key, Lane(lane.owner, self.queue, 0.0))
        lane.unit = unit
        lane.line = self.goal.line(operation)
        return lane

    def _order(self, operation: int) -> int:
        return 4 * self.goal.rank(operation) + self.goal.kind(operation)

    def _tell_of_wait(self, operation: int, completed: Operation) -> None:
        assert self.network.observer is not None
        lane = self._lane(operation)
        busy_until = lane.clock
        lane.clock = max(busy_until, completed.time)
        self.network.observer.waited(lane, [completed], completed, busy_until)
        lane.clock = busy_until

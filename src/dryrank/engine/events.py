# cython: boundscheck=False, wraparound=False, cdivision=True
"""The event queue: one heap ordered by virtual time, and then by order of scheduling."""

from array import array
from math import inf


class Event:
    """Something that happens when the queue reaches its time."""

    def fire(self) -> None:
        raise NotImplementedError


class EventQueue:
    """A binary heap in flat arrays, so that compiled sifting touches no Python object.

    The heap holds slot numbers. Past `size`, `slots` holds the slots that are free.
    """

    def __init__(self) -> None:
        self.now = 0.0
        self.size = 0
        self.halted = False
        self.wakes_at_once = False
        self.woken: list[Event] = []
        self.tickets_issued = 0
        self.events: list[Event | None] = []
        self.times = array("d")
        self.tickets = array("q")
        self.slots = array("q")
        self._grow(64)

    def schedule(self, event: Event, time: float) -> None:
        self.schedule_in_turn(event, time, self.take_ticket())

    def wake(self, event: Event, time: float) -> None:
        """Schedule what goes on at `time`, or run it ahead now if the network breaks ties by
        the order in which operations became known."""
        if self.wakes_at_once:
            self.woken.append(event)
        else:
            self.schedule(event, time)

    def take_ticket(self) -> int:
        """A place in the order that breaks ties, for an event that may be scheduled again."""
        self.tickets_issued += 1
        return self.tickets_issued

    def schedule_in_turn(self, event: Event, time: float, ticket: int) -> None:
        if time < self.now:
            time = self.now
        hole = self.size
        if hole == len(self.events):
            self._grow(2 * hole)
        self.size = hole + 1
        slot = self.slots[hole]
        self.events[slot] = event
        self._sift_up(hole, time, ticket, slot)

    def is_empty(self) -> bool:
        return not (self.size or self.woken)

    def next_time(self) -> float:
        if self.woken:
            return self.now
        return self.times[0] if self.size else inf

    def pop(self) -> Event:
        """Take the earliest event, and move `now` to its time."""
        slot = self.slots[0]
        event = self.events[slot]
        self.events[slot] = None
        self.now = self.times[0]
        self.size = last = self.size - 1
        # The last entry nearly always belongs at the bottom, so sink the hole first.
        hole, child = 0, 1
        while child < last:
            if child + 1 < last and self._precedes(
                self.times[child + 1], self.tickets[child + 1], child
            ):
                child += 1
            self._move(child, hole)
            hole, child = child, 2 * child + 1
        self._sift_up(hole, self.times[last], self.tickets[last], self.slots[last])
        self.slots[last] = slot
        assert event is not None
        return event

    def fire(self, most: int) -> None:
        """Fire the next events, in order."""
        while most and not self.halted:
            if self.woken:
                event = self.woken.pop(0)
            elif self.size:
                event = self.pop()
            else:
                return
            event.fire()
            most -= 1

    def clear(self) -> None:
        self.events[:] = [None] * len(self.events)
        self.woken.clear()
        self.size = 0

    def _sift_up(self, hole: int, time: float, ticket: int, slot: int) -> None:
        while hole and self._precedes(time, ticket, (hole - 1) >> 1):
            self._move((hole - 1) >> 1, hole)
            hole = (hole - 1) >> 1
        self.times[hole] = time
        self.tickets[hole] = ticket
        self.slots[hole] = slot

    def _precedes(self, time: float, ticket: int, at: int) -> bool:
        return time < self.times[at] or (time == self.times[at] and ticket < self.tickets[at])

    def _move(self, source: int, target: int) -> None:
        self.times[target] = self.times[source]
        self.tickets[target] = self.tickets[source]
        self.slots[target] = self.slots[source]

    def _grow(self, capacity: int) -> None:
        used = len(self.events)
        self.events += [None] * (capacity - used)
        self.times = array("d", bytes(self.times) + bytes(8 * (capacity - used)))
        self.tickets = array("q", bytes(self.tickets) + bytes(8 * (capacity - used)))
        self.slots = array("q", bytes(self.slots)) + array("q", range(used, capacity))

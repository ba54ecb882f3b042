# cython: boundscheck=False, wraparound=False, cdivision=True
"""The event queue: one heap ordered by virtual time, and then by order of scheduling."""

from array import array
from math import inf

from dryrank.engine.cache import fetch

RECENT_CHAINS = 4
END = -1
LOOK_AHEAD = 16  # events
CROWD = 256  # the state of fewer events or processes than this stays in the cache
NEVER = -1.0


class Event:
    """Something that happens when the queue reaches its time."""

    def fire(self) -> None:
        raise NotImplementedError

    def warm(self) -> bool:
        """Have the processor load what `fire` will need, and say if there is more behind that.
        It changes nothing."""
        return False

    def warm_further(self) -> None:
        """Load the rest, which can be found only through what `warm` has loaded."""

    def fires_anywhere(self) -> bool:
        """Whether `fire` may run on a task's stack: it switches to no task, and looks at none."""
        return False


class EventQueue:
    """A binary heap of chains, in flat arrays so that compiled sifting touches no Python object.

    Each event has a slot. Ranks that do the same thing do it at the same time, so an event
    usually joins the end of a recent chain of events of its time, and costs no sifting at all.
    """

    def __init__(self) -> None:
        self.now = 0.0
        self.size = 0
        self.halted = False
        self.wakes_at_once = False
        self.processes = 0  # whose state the events touch
        # In line from `next_woken` up to `wakings`. The list keeps its room, to spare allocations.
        self.woken: list[Event | None] = []
        self.next_woken = self.wakings = 0
        self.tickets_issued = 0
        self.allowance = 0  # the events left before `fire` returns
        self.chains = 0
        self.warmed = 0  # the events left before the next look ahead
        self.ahead = array("q", [0] * LOOK_AHEAD)
        self.heap = array("q")  # the first slot of each chain
        self.recent = array("q", [0] * RECENT_CHAINS)  # the last slot of some
        self.oldest_recent = 0
        # By slot. A free slot has the time NEVER, and its `next` is the next free one.
        self.events: list[Event | None] = []
        self.times = array("d")
        self.tickets = array("q")
        self.next = array("q")
        self.free = END
        self._grow(64)

    def schedule(self, event: Event, time: float) -> None:
        self.schedule_in_turn(event, time, self.take_ticket())

    def wake(self, event: Event, time: float) -> None:
        """Schedule what goes on at `time`, or run it ahead now if the network breaks ties by
        the order in which operations became known."""
        if not self.wakes_at_once:
            self.schedule(event, time)
            return
        if self.wakings == len(self.woken):
            self.woken.append(None)
        self.woken[self.wakings] = event
        self.wakings += 1

    def take_ticket(self) -> int:
        """A place in the order that breaks ties, for an event that may be scheduled again."""
        self.tickets_issued += 1
        return self.tickets_issued

    def schedule_in_turn(self, event: Event, time: float, ticket: int) -> None:
        if time < self.now:
            time = self.now
        if self.free == END:
            self._grow(2 * self.size)
        slot = self.free
        self.free = self.next[slot]
        self.size += 1
        self.events[slot] = event
        self.tickets[slot] = ticket
        self.next[slot] = END
        joined = self._join_chain(slot, time)
        self.times[slot] = time
        if not joined:
            self.chains += 1
            self._sift_up(self.chains - 1, slot)
        if self._is_short_and_cold():
            event.warm()

    def is_empty(self) -> bool:
        return not (self.size or self.wakings)

    def next_time(self) -> float:
        if self.wakings:
            return self.now
        return self.times[self.heap[0]] if self.size else inf

    def upcoming(self) -> Event | None:
        """The event that `fire` would `pop` next, if it would go on."""
        if self.allowance <= 0 or self.halted or self.wakings or not self.size:
            return None
        return self.events[self.heap[0]]

    def pop(self) -> Event:
        """Take the earliest event, and move `now` to its time."""
        slot = self.heap[0]
        event = self.events[slot]
        self.now = self.times[slot]
        following = self.next[slot]
        if following == END:
            self.chains -= 1
            following = self.heap[self.chains]
        self._sift_down(following)
        self.size -= 1
        self.events[slot] = None
        self.times[slot] = NEVER
        self.next[slot] = self.free
        self.free = slot
        self.warmed -= 1
        if self.warmed <= 0 and self.size > CROWD:
            self._look_ahead()
        elif self.size and self._is_short_and_cold():
            upcoming = self.events[self.heap[0]]
            assert upcoming is not None
            upcoming.warm_further()
        assert event is not None
        return event

    def fire(self, most: int) -> None:
        """Fire the next events, in order."""
        self.allowance = most
        while self.allowance > 0 and not self.halted:
            if self.wakings:
                event = self._pop_woken()
            elif self.size:
                event = self.pop()
            else:
                return
            self.allowance -= 1
            event.fire()

    def clear(self) -> None:
        self.woken.clear()
        self.next_woken = self.wakings = 0
        now = self.now
        while self.size:
            self.pop()
        self.now = now

    def _pop_woken(self) -> Event:
        event, self.woken[self.next_woken] = self.woken[self.next_woken], None
        self.next_woken += 1
        if self.next_woken == self.wakings:
            self.next_woken = self.wakings = 0
        assert event is not None
        return event

    def _is_short_and_cold(self) -> bool:
        """Whether most processes are idle, as in a task farm. An event then fires soon after it
        is scheduled, and a look ahead would miss it."""
        return self.size <= CROWD < self.processes

    def _look_ahead(self) -> None:
        """Each event touches another rank's state, and would wait for memory by itself."""
        count, further, chain, slot = 0, 0, 0, self.heap[0]
        while count < LOOK_AHEAD and slot != END:
            self.ahead[count] = slot
            fetch(self.events[slot])
            count += 1
            slot = self.next[slot]
            if slot == END and chain + 1 < self.chains:
                chain += 1
                slot = self.heap[chain]
        for at in range(count):
            event = self.events[self.ahead[at]]
            assert event is not None
            if event.warm():
                self.ahead[further] = self.ahead[at]
                further += 1
        for at in range(further):
            event = self.events[self.ahead[at]]
            assert event is not None
            event.warm_further()
        self.warmed = count

    def _join_chain(self, slot: int, time: float) -> bool:
        for at in range(RECENT_CHAINS):
            last = self.recent[at]
            if (
                self.times[last] == time
                and self.next[last] == END
                and self.tickets[last] < self.tickets[slot]
            ):
                self.next[last] = self.recent[at] = slot
                return True
        self.recent[self.oldest_recent] = slot
        self.oldest_recent = (self.oldest_recent + 1) % RECENT_CHAINS
        return False

    def _sift_up(self, hole: int, slot: int) -> None:
        while hole and self._precedes(slot, self.heap[(hole - 1) >> 1]):
            self.heap[hole] = self.heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        self.heap[hole] = slot

    def _sift_down(self, slot: int) -> None:
        hole, child = 0, 1
        while child < self.chains:
            if child + 1 < self.chains and self._precedes(self.heap[child + 1], self.heap[child]):
                child += 1
            if not self._precedes(self.heap[child], slot):
                break
            self.heap[hole] = self.heap[child]
            hole, child = child, 2 * child + 1
        self.heap[hole] = slot

    def _precedes(self, one: int, other: int) -> bool:
        if self.times[one] != self.times[other]:
            return self.times[one] < self.times[other]
        return self.tickets[one] < self.tickets[other]

    def _grow(self, capacity: int) -> None:
        self.free = used = len(self.events)
        zeros = bytes(8 * (capacity - used))
        self.events += [None] * (capacity - used)
        self.heap = array("q", bytes(self.heap) + zeros)
        self.tickets = array("q", bytes(self.tickets) + zeros)
        self.times = array("d", bytes(self.times)) + array("d", [NEVER]) * (capacity - used)
        self.next = array("q", bytes(self.next)) + array("q", [*range(used + 1, capacity), END])

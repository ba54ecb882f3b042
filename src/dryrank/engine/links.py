# cython: boundscheck=False, wraparound=False, cdivision=True
"""A link that shares its rate equally among the messages on it.

Work is measured in seconds on an idle link of the machine's own rate. `served` counts the work
that each message has been given, so one that joins is done when that count has grown by its work.
Joining and leaving touch only this link, and the link is an event only while some message has
nothing else left to wait for.
"""

from math import inf

from dryrank.engine.events import Event, EventQueue


class Share:
    """One message's place on one link."""

    link: "Link | None"  # until the link has served it
    goal: float
    watcher: Event | None
    next: "Share | None"  # the same message's share of another link


class Link(Event):
    def __init__(self, queue: EventQueue, slowness: float, burst: float) -> None:
        self.queue = queue
        self.slowness = slowness
        self.burst = self.credit = burst  # work that a rest earns, and that then takes no time
        self.carried = 0  # bytes
        self.served = 0.0
        self.updated = 0.0
        self.count = 0
        self.heap: list[Share | None] = []  # by goal; it keeps its length to save reallocation
        self.watchers = 0
        self.due = inf

    def join(self, work: float) -> Share:
        self.catch_up()
        if self.credit:
            free = min(self.credit, work)
            self.credit -= free
            work -= free
        share = Share.__new__(Share)
        share.link = self
        share.goal = self.served + work
        share.watcher = share.next = None
        if self.count == len(self.heap):
            self.heap.append(None)
        self.count += 1
        self._sift_up(self.count - 1, share)
        return share

    def catch_up(self) -> None:
        """Bring `served` up to now, and let go of the shares that it has passed."""
        now = self.queue.now
        while self.count:
            first = self._at(0)
            time = self.estimate(first)
            if time > now:
                self.served += (now - self.updated) / (self.count * self.slowness)
                break
            self.served, self.updated = first.goal, time
            self._remove_first()
            first.link = None
            if first.watcher is not None:
                self.watchers -= 1
                self.queue.schedule(first.watcher, now)
                first.watcher = None
        else:
            self.served = 0.0  # keeps a lone message's time free of rounding
            if self.burst:
                self.credit = min(self.burst, self.credit + (now - self.updated) / self.slowness)
        self.updated = now

    def estimate(self, share: Share) -> float:
        """When the share is done if none joins or leaves; exact for the first."""
        return self.updated + (share.goal - self.served) * self.count * self.slowness

    def alone(self, share: Share) -> float:
        """How long the share would take from now with the link to itself."""
        return (share.goal - self.served) * self.slowness

    def watch(self, share: Share, watcher: Event) -> None:
        """Fire the watcher when the share is done."""
        share.watcher = watcher
        self.watchers += 1
        self._set_alarm()

    def fire(self) -> None:
        if self.queue.now >= self.due:
            self.due = inf
            self.catch_up()
            if self.watchers:
                self._set_alarm()

    def _set_alarm(self) -> None:
        # A message that joins later only delays those watched, so the alarm is never late.
        time = self.estimate(self._at(0))
        if time < self.due:
            self.due = time
            self.queue.schedule(self, time)

    def _at(self, index: int) -> Share:
        share = self.heap[index]
        assert share is not None
        return share

    def _sift_up(self, hole: int, share: Share) -> None:
        while hole:
            parent = self._at((hole - 1) >> 1)
            if parent.goal <= share.goal:
                break
            self.heap[hole] = parent
            hole = (hole - 1) >> 1
        self.heap[hole] = share

    def _remove_first(self) -> None:
        self.count = count = self.count - 1
        last = self._at(count)
        self.heap[count] = None
        if count:
            hole, child = 0, 1
            while child < count:
                if child + 1 < count and self._at(child + 1).goal < self._at(child).goal:
                    child += 1
                self.heap[hole] = self.heap[child]
                hole, child = child, 2 * child + 1
            self._sift_up(hole, last)

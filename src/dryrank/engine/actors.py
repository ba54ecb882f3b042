"""Processes, the operations they start, and the actors that wait for those operations."""

from typing import Any

from dryrank.engine.events import Event, EventQueue


class Process:
    """One simulated process. `Engine.add` gives it a rank, a node and a mailbox."""

    def __init__(self) -> None:
        self.rank = -1
        self.node = 0
        self.mailbox: Any = None  # reach it through `mailbox_of`
        self.uses_mailbox = True
        self.lone: Any = None  # or else its only unmatched envelope, if it has one
        self.progress: Any = None  # its library, if that works only during calls
        self.speed = 1.0
        self.cores: Any = None  # if set, its `occupy(task, seconds)` shares them among the tasks
        self.computing = 0.0
        self.waiting = 0.0
        self.finish = 0.0
        # Set it when others can see this process's memory: its tasks then never run ahead.
        self.lockstep = False
        # Set it to have `activate` and `deactivate` called when the interpreter changes hands.
        self.has_state = False
        self.dozers: list[Operation] | None = None
        self.arrivals = 0  # envelopes so far
        self.receiver_free = 0.0
        self.last_envelope = 0.0
        self.last_hurried_envelope = 0.0

    def warm(self) -> None:
        """Have the processor load what a call of this process's will need."""

    def activate(self) -> None:
        """Install this process's private state in the interpreter."""

    def deactivate(self) -> None:
        """Take that state out again."""

    def nudge(self, time: float) -> None:
        """Wake the tasks that doze until something happens here."""
        dozers = self.dozers
        if dozers is not None:
            self.dozers = None
            for alarm in dozers:
                if not alarm.done:
                    alarm.complete(time)


class Operation(Event):
    """Anything that completes at a virtual time.

    It is `done` once that time is known, which can be before any clock gets there. `begun` is
    when the last party to it was ready: to wait until then is waiting, and the rest is
    communication.
    """

    def __init__(self, owner: Process) -> None:
        self.reset(owner)

    def reset(self, owner: Process) -> None:
        self.owner = owner
        self.done = False
        self.time = 0.0
        self.begun = 0.0
        self.waiter: Operation | None = None
        self.note: Any = None  # the observer's own
        self.label = 0  # the waiter's own
        self.unit = 0  # which of the process's hardware it uses: processor + 65536 × network card

    def complete(self, time: float) -> None:
        self.done = True
        self.time = time
        waiter = self.waiter
        if waiter is not None:
            self.waiter = None
            waiter.notify(self)
        if self.owner.dozers is not None:
            self.owner.nudge(time)

    def notify(self, completed: "Operation") -> None:
        """Hear that an operation which names this one as its `waiter` has completed."""
        self.begun = completed.begun
        self.complete(completed.time)


class Alarm(Operation):
    """Completes at a given time, unless something else has completed it before."""

    def __init__(self, owner: Process, queue: EventQueue) -> None:
        self.reset(owner)
        self.queue = queue

    def fire(self) -> None:
        if not self.done:
            self.begun = self.queue.now
            self.complete(self.queue.now)

    def notify(self, completed: Operation) -> None:
        self.queue.schedule(self, completed.time)


class Actor(Operation):
    """A clock that starts operations and fires when all that it expects have completed.

    An actor is an operation itself, complete when it ends, so that others can wait for it.
    """

    def __init__(self, owner: Process, queue: EventQueue, clock: float) -> None:
        self.reset(owner)
        self.queue = queue
        self.clock = clock
        self.pending = 0
        # The latest to complete of those expected, with its `time` and its `begun`
        self.last: Operation | None = None
        self.until = self.ready = 0.0

    def expect(self, operation: Operation) -> None:
        if operation.done:
            self._keep_if_last(operation)
        elif operation.waiter is not self:
            operation.waiter = self
            self.pending += 1

    def notify(self, completed: Operation) -> None:
        self._keep_if_last(completed)
        self.pending -= 1
        if self.pending == 0:
            self.queue.wake(self, max(self.clock, self.until))

    def _keep_if_last(self, operation: Operation) -> None:
        if self.last is None or operation.time > self.until:
            self.last, self.until, self.ready = operation, operation.time, operation.begun

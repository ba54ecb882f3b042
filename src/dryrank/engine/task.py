"""A task is an actor with a stack of its own, so that ordinary Python code can wait."""

from collections.abc import Callable
from math import inf
from typing import TYPE_CHECKING, Any

from greenlet import getcurrent, greenlet

from dryrank.engine.actors import Actor, Alarm, Operation, Process
from dryrank.engine.cache import (
    fetch,
    fetch_at,
    fetch_frames,
    fetch_items,
    fetch_parts,
    fetch_variables,
    innermost_frames,
    innermost_globals,
)
from dryrank.engine.events import Event
from dryrank.engine.mailbox import warm_mail
from dryrank.engine.messages import Message, Receive
from dryrank.engine.meter import Meter
from dryrank.engine.network import Network
from dryrank.engine.progress import Caller, Progress

if TYPE_CHECKING:
    from dryrank.engine.engine import Engine

# A task that only sends would otherwise queue all its messages before any is received.
SENDS_AHEAD = 64
VISITS_AHEAD = 64
GLOBALS = 512  # bytes of the table of a module with some 25 names
# A loop that catches everything cannot be unwound. Its greenlet is kept, because freeing it
# would run the loop again.
MOST_REFUSALS = 100
_stranded: list[greenlet | None] = []
_switch: Any = greenlet.switch


class Killed(BaseException):
    """Unwinds a task that was still waiting when its run ended."""


class Running:
    """Who has the interpreter."""

    def __init__(self) -> None:
        self.task: Task | None = None
        self.process: Process | None = None  # stays installed while the engine itself runs

    def hand_over(self, process: Process | None) -> None:
        previous = self.process
        if previous is not None and previous.has_state:
            previous.deactivate()
        self.process = process
        if process is not None and process.has_state:
            process.activate()


running = Running()
_running = running  # compiled, this name is a C variable that other modules cannot import


def _begin() -> None:
    """Not a bound method, which would take room on the C stack that every switch copies."""
    task = _running.task
    assert task is not None
    task._run()


class Task(Caller):
    """Runs `body` in a greenlet. It runs ahead of the engine until it must wait or look.

    The methods from `compute` on are for the task itself to call, while it is running.
    """

    def __init__(
        self, engine: "Engine", owner: Process, body: Callable[[], object], start: float = 0.0
    ) -> None:
        Actor.__init__(self, owner, engine.queue, start)
        self.engine = engine
        self.network: Network = engine.network
        self.body = body
        self.greenlet: greenlet | None = None
        self.hub: Any = None
        self.frames = self.globals = 0  # while it is suspended: where its Python variables are
        self.killed = False
        self.refusals = 0
        self.sends_ahead = 0
        self.meter: Meter | None = engine.meter
        self.calls = 0  # how deep the task is in enter() ... leave()
        self.progress: Progress | None = None  # its process's, from its first call on
        self.in_library = False  # whether it is in a call, so that its waits make progress
        self.start_calling()
        self.entries = 0  # into the simulation so far; each ends a burst
        self.site = 0  # the meter's number for the place where the last one ended
        # While it waits: for which operations, and the caller's own word on why.
        self.awaited: Operation | list[Operation] | None = None
        self.doing: Any = None
        self.streak: Any = None  # of calls in vain, for whoever judges its loops
        self.on_call: Callable[[Task], None] | None = None  # told as each call of MPI begins
        engine.tasks[self] = None
        engine.queue.schedule(self, start)

    def fire(self) -> None:
        if self.done:
            return
        if self.greenlet is None:
            self.hub = getcurrent()
            self.greenlet = greenlet(_begin)
        if _running.process is not self.owner:
            _running.hand_over(self.owner)
        _running.task = self
        try:
            _switch(self.greenlet)
        finally:
            _running.task = None

    def warm(self) -> bool:
        fetch(self.owner)
        fetch(self.greenlet)
        fetch(self.awaited)
        fetch(self.last)
        fetch_frames(self.frames)
        if self.globals:
            fetch_at(self.globals, GLOBALS)
        return True

    def warm_further(self) -> None:
        self.owner.warm()
        warm_mail(self.owner)
        fetch_parts(self.greenlet)
        if type(self.awaited) is list:
            fetch_items(self.awaited)
        fetch_variables(self.frames)
        if self.last is not None:
            self.last.warm()

    def kill(self) -> None:
        """End another task where it waits: at once, or next if a task is running."""
        self.killed = True
        if self.greenlet is None:
            self._end()
        elif _running.task is not None and _running.task.engine is self.engine:
            self.queue.schedule(self, self.queue.now)
        else:
            self.fire()

    def _run(self) -> None:
        try:
            if self.meter is not None:
                self.meter.start(self)
            self.body()
            self.charge()
        except Killed:
            pass
        finally:
            self._end()

    def _end(self) -> None:
        del self.engine.tasks[self]
        self.frames = 0
        self.owner.finish = max(self.owner.finish, self.clock)
        if self.progress is not None:
            self.progress.callers.remove(self)
            if not self.progress.callers:
                self.progress.callers.append(self)
                self.attends_from = self.clock
                self.progress.expect_visit(self.clock)
        self.begun = self.clock
        self.complete(self.clock)
        if self.network.observer is not None and not self.killed:
            self.network.observer.ended(self)

    def enter(self) -> None:
        """Begin a call into the simulation: charge the compute so far, and stop measuring."""
        self.calls += 1
        if self.calls == 1:
            self.entries += 1
            self.in_library = False
            if self.meter is not None:
                self.compute(self.meter.stop(self))
            if self.owner.lockstep:
                self.sync()

    def enter_call(self) -> None:
        """`enter`, for a call of the library: it pays the overhead, and its waits make progress."""
        self.enter()
        if self.on_call is not None and self.calls == 1:
            self.on_call(self)
        if self.network.call_overhead and self.calls == 1:
            self.spend(self.network.call_overhead)
        if self.network.needs_calls:
            self.in_library = True
            if self.progress is None:
                self._join_callers()

    def leave(self) -> None:
        """Return to the user's code, whose CPU time counts again."""
        if self.calls == 1:
            self.in_library = False
            if self.owner.lockstep and not self.killed:
                self.sync()
            if self.meter is not None:
                self.meter.start(self)
        self.calls -= 1

    def charge(self) -> None:
        """Bring the clock up to date with the compute measured so far."""
        self.enter()
        self.leave()

    def compute(self, seconds: float) -> None:
        """Work for as long as a node of speed 1 would need `seconds`."""
        seconds /= self.owner.speed
        if self.owner.cores is None:
            self.sleep(seconds)
        else:
            start = self.clock
            self.owner.cores.occupy(self, seconds)
            self._count_compute(start, seconds)

    def sleep(self, seconds: float) -> None:
        """Let time pass, on a node of any speed. It counts as compute."""
        self._count_compute(self._occupy(seconds), seconds)

    def _count_compute(self, start: float, seconds: float) -> None:
        self.owner.computing += seconds
        if self.network.observer is not None:
            self.network.observer.computed(self, start, self.clock)

    def spend(self, seconds: float) -> None:
        """Like `compute`, but counted as communication."""
        start = self._occupy(seconds)
        if self.network.observer is not None:
            self.network.observer.spent(self, start, self.clock)

    def send(self, message: Message) -> None:
        """Post a message. Wait for it to learn that its buffer is free."""
        hold = self.network.send(self, message)
        if hold is not None:
            self._stall(hold, hold)
        self.sends_ahead += 1
        if self.sends_ahead > SENDS_AHEAD:
            self.sync()

    def receive(self, receive: Receive) -> None:
        """Post a receive or a probe."""
        if self.progress is not None:
            receive.attended = self.attended
        hold = self.network.receive(self, receive, self.clock)
        if hold is not None:
            self._stall(hold, hold)

    def sync(self) -> None:
        """Let the engine reach this clock. Whatever can see others' timing does this first."""
        self.sends_ahead = 0
        if self.queue.next_time() <= self.clock or self.queue.halted:
            self.queue.schedule(self, self.clock)
            self.suspend()
        elif self.clock > self.queue.now:
            self.queue.now = self.clock
        if self.progress is not None:
            self.visits = None
            self.progress.count_turn()

    def poll(self) -> None:
        """`sync`, and let the library see to whatever has waited for it."""
        self.sync()
        if self.progress is None:
            return
        self.attended = self.clock
        self.progress.serve()
        if self.progress.busy_until > self.clock:
            self.spend(self.progress.busy_until - self.clock)
            self.sync()

    def attend(self) -> None:
        """Like `poll`, for a call that does not look at what came of it."""
        if self.in_library:
            self._visit(self.clock)

    def has_completed(self, operation: Operation) -> bool:
        """Whether the operation is over by this clock; `sync` first."""
        return operation.done and operation.time <= self.clock

    def wait(self, operation: Operation) -> None:
        self.expect(operation)
        start = self._await(operation)
        if self.network.observer is not None:
            self.network.observer.waited(self, [operation], operation, start)
        self.last = None

    def wait_all(self, operations: list[Operation]) -> None:
        if not operations:
            return
        for operation in operations:
            self.expect(operation)
        start = self._await(operations)
        if self.network.observer is not None:
            assert self.last is not None
            self.network.observer.waited(self, operations, self.last, start)
        self.last = None

    def wait_any(self, operations: list[Operation]) -> list[int]:
        """Wait for at least one; return the indices of those over by then, earliest first."""
        self.sync()
        self.attend()
        start = self.clock
        over = self.completed(operations)
        while not over:
            alarm = Alarm(self.owner, self.queue)
            first = None
            for operation in operations:
                if not operation.done:
                    operation.waiter = alarm
                elif first is None or operation.time < first.time:
                    first = operation
            if first is not None:
                alarm.notify(first)
            self.expect(alarm)
            self._attend_until_woken(operations)
            self.clock, self.last = max(self.clock, self.until), None
            over = self.completed(operations)
        first = operations[over[0]]
        self.owner.waiting += max(0.0, min(first.begun, self.clock) - start)
        if self.network.observer is not None:
            self.network.observer.waited(self, [first], first, start)
        return over

    def doze(self, until: float | None = None) -> None:
        """Wait until a time, or until an envelope or a completion reaches this process.

        Operations that are `done` already do not wake it, so cap `until` by their times.
        """
        alarm = Alarm(self.owner, self.queue)
        if self.owner.dozers is None:
            self.owner.dozers = []
        self.owner.dozers = [other for other in self.owner.dozers if not other.done] + [alarm]
        if until is not None:
            self.queue.schedule(alarm, until)
        start = self.clock
        self._stall(alarm, alarm)
        self.owner.waiting += self.clock - start
        if self.network.observer is not None:
            self.network.observer.waited(self, [alarm], alarm, start)

    def completed(self, operations: list[Operation]) -> list[int]:
        """The indices of those that are over by this clock, earliest first."""
        over = []
        for index, operation in enumerate(operations):
            if operation.done and operation.time <= self.clock:
                over.append((operation.time, index))
        return [index for _, index in sorted(over)]

    def _occupy(self, seconds: float) -> float:
        """Keep the processor busy, and return when that began."""
        start = self.clock
        hold = self.network.occupy(self, seconds)
        if hold is not None:
            self._stall(hold, hold)
            start = max(start, self.clock - seconds)
        return start

    def _stall(self, hold: Operation, awaited: Operation | list[Operation]) -> None:
        """Wait, with no accounting."""
        self.expect(hold)
        if self.pending:
            self.awaited = awaited
            self.suspend()
            self.awaited = None
        self.clock = max(self.clock, self.until)
        self.last = None

    def _await(self, awaited: Operation | list[Operation]) -> float:
        """Wait for all that is expected, and return when the wait began."""
        start = self.clock
        is_over = not self.pending
        if not is_over:
            self._attend_until_woken(awaited)
        if self.until > start:
            self.clock = self.until
            if self.ready > start:
                self.owner.waiting += min(self.ready, self.until) - start
        if is_over and self.in_library and not self._left_at_once(awaited):
            self._visit(start)
        return start

    def _left_at_once(self, awaited: Operation | list[Operation]) -> bool:
        """A library does not poll for a send that was over when it was posted."""
        return isinstance(awaited, Message) and self.network.leaves_at_once(awaited)

    def _attend_until_woken(self, awaited: Operation | list[Operation]) -> None:
        if self.in_library:
            assert self.progress is not None
            self.attends_from = self.clock
            self.progress.expect_visit(self.clock)
        self.awaited = awaited
        self.suspend()
        self.awaited = self.visits = None
        if self.in_library:
            self.attends_from, self.attended = inf, self.queue.now

    def _visit(self, start: float) -> None:
        """Leave word that it has attended since `start`, ahead of the engine."""
        assert self.progress is not None
        self.progress.expect_visit(start)
        self.attended = self.clock
        if self.visits is None:
            self.visits = []
        self.visits.append(start)
        self.visits.append(self.clock)
        if len(self.visits) > 2 * VISITS_AHEAD:
            self.sync()

    def _join_callers(self) -> None:
        if self.owner.progress is None:
            self.owner.progress = Progress(self.owner, self.queue, self.network.observer)
        self.progress = progress = self.owner.progress
        progress.callers[:] = [*(other for other in progress.callers if not other.done), self]

    def _successor(self) -> Any:
        """The greenlet to go on with. A task that is next anyway saves a trip through the hub."""
        if self.owner.has_state:
            return self.hub
        try:
            following = self._fire_until_a_task()
        except BaseException as error:  # the engine's, and not for this task's code to catch
            self.hub.throw(error)
            return self.greenlet
        if type(following) is not Task:
            return self.hub
        task: Task = following
        if task.greenlet is None or task.done or task.owner.has_state:
            return self.hub
        self.queue.pop()
        self.queue.allowance -= 1
        _running.task, _running.process = task, task.owner
        return task.greenlet

    def _fire_until_a_task(self) -> Event | None:
        """Do the hub's work as far as possible, and return the event that is next."""
        following = self.queue.upcoming()
        if self.network.observer is not None:  # it may ask where a task stands
            return following
        while following is not None and following.fires_anywhere():
            _running.task = None
            self.queue.pop()
            self.queue.allowance -= 1
            following.fire()
            following = self.queue.upcoming()
        return following

    def suspend(self) -> None:
        """Until the task's next event."""
        if not self.killed:
            self.sends_ahead = 0
            self.frames, self.globals = innermost_frames(), innermost_globals()
            _switch(self._successor())
            self.frames = 0
        if self.killed:
            self.refusals += 1
            if self.refusals > MOST_REFUSALS:
                self._end()
                _stranded.append(self.greenlet)
                self.hub.switch()
            raise Killed

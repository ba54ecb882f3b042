"""What stands behind a request: an engine operation, and what to do when it is seen to end."""

from collections.abc import Callable
from typing import Any

from dryrank.engine.actors import Operation, Process
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.errors import error
from dryrank.mpi.status import Status


class Activity:
    """The object that a `Request` is a handle to."""

    def __init__(self, operation: Operation | None) -> None:
        self.operation = operation  # None while nothing is under way
        self.persistent = False

    def report(self, status: Status | None) -> None:
        """Describe the completed operation, or raise its error. It may be asked repeatedly."""
        if status is not None:
            status.cancelled = False

    def finish(self, status: Status | None) -> None:
        """Like `report`, but the last time."""
        self.report(status)

    def value(self) -> Any:
        """What the lower-case `wait` returns."""
        return None

    def cancel(self, task: Task) -> None:
        raise error(c.ERR_REQUEST, "only point-to-point and generalized requests can be cancelled")

    def abandon(self, task: Task) -> None:
        """Hear that the request has been freed."""


class Finishing(Activity):
    """Calls a function, once, when the user first sees that the operation is over."""

    def __init__(self, operation: Operation, conclude: Callable[[Any], object] | None) -> None:
        Activity.__init__(self, operation)
        self.conclude = conclude
        self.outcome = Status()

    def report(self, status: Status | None) -> None:
        conclude, self.conclude = self.conclude, None
        if conclude is not None:
            conclude(self.outcome)
        if status is not None:
            copy_status(self.outcome, status)


class Joint(Operation):
    """Completes when it has been closed and all of its `parts` have completed."""

    def __init__(self, owner: Process) -> None:
        self.reset(owner)
        self.parts: list[Operation] = []
        self.open_parts = 1  # one stands for the parts that may still be added

    def add(self, part: Operation) -> None:
        self.parts.append(part)
        self.open_parts += 1
        if part.done:
            self.notify(part)
        else:
            part.waiter = self

    def close(self, time: float) -> None:
        self._count_down(time)

    def notify(self, completed: Operation) -> None:
        self.begun = max(self.begun, completed.begun)
        self._count_down(completed.time)

    def _count_down(self, time: float) -> None:
        self.time = max(self.time, time)
        self.open_parts -= 1
        if not self.open_parts:
            self.complete(self.time)


def joint(task: Task, parts: list[Operation]) -> Joint:
    whole = Joint(task.owner)
    for part in parts:
        whole.add(part)
    whole.close(task.clock)
    return whole


def set_status(status: Status | None, source: int, tag: int, count: int, cancelled: bool) -> None:
    if isinstance(status, Status):
        status._fill(source, tag, count)
        if cancelled:
            status.cancelled = True
    elif status is not None:
        raise TypeError(f"expected Status, got {type(status).__name__}")


def copy_status(origin: Status, status: Status) -> None:
    set_status(status, origin.source, origin.tag, origin.count, origin.cancelled)
    status.error = origin.error


def empty_status(status: Status | None) -> None:
    """Fill in what MPI prescribes for a request that is null or not started."""
    if status is not None:
        set_status(status, c.ANY_SOURCE, c.ANY_TAG, 0, False)
        status.error = c.SUCCESS

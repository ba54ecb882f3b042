"""Waiting for activities, testing them, and starting persistent ones. None is a null request.

After any of these calls, even one that fails, a handle to an activity that `is_spent` is null.
"""

from collections.abc import Callable, Sequence

from dryrank.engine.actors import Operation
from dryrank.engine.cache import fetch_items
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import Activity, Finishing
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.observer import MPIObserver
from dryrank.mpi.state import observer_of, running, universe
from dryrank.mpi.status import Status, empty_status

Activities = Sequence[Activity | None]


def issue(activity: Activity) -> Activity:
    """Make an activity a request that the user holds."""
    observer = observer_of(MPIObserver)
    if observer is not None:
        observer.request_created(running(), activity)
    return activity


def request_for(operation: Operation, finish: Callable[[Status], object] | None = None) -> Activity:
    """`finish` runs in the rank, when that sees the operation complete."""
    return issue(Finishing(operation, finish))


def wait(activity: Activity | None, status: Status | None) -> None:
    if activity is None or activity.operation is None:
        empty_status(status)
    else:
        task = running()
        task.wait(activity.operation)
        _conclude(task, activity, status, False)


def wait_all(activities: Activities, statuses: list[Status] | None, keep: bool) -> None:
    """A status for each is added to `statuses`. To `keep` them is only to look."""
    task = running()
    operations = _operations(activities)
    task.wait_all(operations)
    # They have left the cache meanwhile.
    fetch_items(operations)
    if type(activities) is list:
        fetch_items(activities)
    first_problem = None
    for activity in activities:
        status = None
        if statuses is not None:
            status = Status()
            statuses.append(status)
        try:
            if activity is not None and activity.operation is not None:
                _conclude(task, activity, status, keep)
        except MPIError as problem:
            first_problem = problem if first_problem is None else first_problem
            if status is not None:
                status.error = problem.error_code
    if first_problem is not None:
        raise error(c.ERR_IN_STATUS, first_problem.detail, first_problem.kind) from first_problem


def test_all(activities: Activities, statuses: list[Status] | None, keep: bool) -> bool:
    operations = _operations(activities)
    if operations and not have_completed(running(), operations, len(operations)):
        return False
    wait_all(activities, statuses, keep)
    return True


def any_over(
    activities: Activities, status: Status | None, block: bool, keep: bool
) -> tuple[int, bool]:
    """Waitany or Testany: an index or UNDEFINED, and the flag."""
    over = _over(activities, block, several=False)
    if over is None:
        empty_status(status)
    if not over:
        return c.UNDEFINED, over is None
    task, activity = running(), activities[over[0]]
    assert activity is not None
    if activity.operation is not None:  # or else another thread has seen it end meanwhile
        task.wait(activity.operation)
        try:
            _conclude(task, activity, status, keep)
        except MPIError as problem:
            problem.indices = over[:1]
            raise
    return over[0], True


def some_over(
    activities: Activities, statuses: list[Status] | None, block: bool, keep: bool
) -> list[int] | None:
    """Waitsome or Testsome: the indices, or None if nothing is under way."""
    over = _over(activities, block, several=True)
    if over is not None:
        try:
            wait_all([activities[index] for index in over], statuses, keep)
        except MPIError as problem:
            problem.indices = over
            raise
    return over


def cancel(activity: Activity | None) -> None:
    if activity is None or activity.operation is None:
        raise error(c.ERR_REQUEST, "the request is null or has not been started")
    task = running()
    task.engine.chooser.before_poll(task)  # the outcome depends on what has come by now
    activity.cancel(task)


def free(activity: Activity) -> None:
    if (observer := observer_of(MPIObserver)) is not None:
        observer.request_freed(running(), activity)
    activity.abandon()


def have_completed(task: Task, operations: list[Operation], needed: int) -> list[int]:
    """Poll: return the indices of those that are over, earliest first, unless they are too few."""
    chooser = task.engine.chooser
    chooser.before_poll(task)
    task.poll()
    over = task.completed(operations)
    if len(over) < needed:
        universe().polls.failed(task, operations)
        return []
    if chooser.overlooks(task, [operations[index] for index in sorted(over)]):
        return []
    return over


def _operations(activities: Activities) -> list[Operation]:
    operations = []
    for activity in activities:
        if activity is not None and activity.operation is not None:
            operations.append(activity.operation)
    return operations


def _over(activities: Activities, block: bool, several: bool) -> list[int] | None:
    """The indices of the activities to report as over, or None if none is under way."""
    task, operations = running(), _operations(activities)
    if not operations:
        return None
    indices = []
    for index in range(len(activities)):
        activity = activities[index]
        if activity is not None and activity.operation is not None:
            indices.append(index)
    over = task.wait_any(operations) if block else have_completed(task, operations, 1)
    if over and len(operations) > 1:
        over = task.engine.chooser.reported(task, operations, over, several)
    return [indices[position] for position in over]


def _conclude(task: Task, activity: Activity, status: Status | None, keep: bool) -> None:
    """Describe an activity that the task has waited for, and unless it is kept, retire it."""
    if keep:
        activity.report(status)
    elif activity.operation is not None:
        observer = observer_of(MPIObserver)
        if observer is not None:
            observer.request_finished(task, activity)
        try:
            activity.finish(status)
        finally:
            activity.operation = None


class Persistent(Activity):
    """Starts a fresh request each time, and passes for it until it is finished."""

    def __init__(self, begin: Callable[[], Activity]) -> None:
        Activity.__init__(self, None)
        self.persistent = True
        self.begin = begin
        self.started = Activity(None)

    def start(self) -> None:
        if self.operation is not None:
            raise error(c.ERR_REQUEST, "the request was started before, and not waited for")
        observer = observer_of(MPIObserver)
        if observer is not None:
            observer.request_starting(running(), self)
        self.started = self.begin()
        self.operation = self.started.operation

    def report(self, status: Status | None) -> None:
        self.started.report(status)

    def finish(self, status: Status | None) -> None:
        _conclude(running(), self.started, status, False)

    def cancel(self, task: Task) -> None:
        self.started.cancel(task)

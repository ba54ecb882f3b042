"""Waiting for one request or for all: the part of `Request` that runs once a message."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import Activity, copy_status, empty_status
from dryrank.mpi.calls import call
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import Handle, wrap
from dryrank.mpi.state import running, universe
from dryrank.mpi.status import Status

R = TypeVar("R", bound=Handle)


class RequestBase(Handle):
    __slots__ = ()
    _kind = "Request"

    @call
    def Wait(self, status: Status | None = None) -> Literal[True]:
        """Block until the operation is over."""
        wait_one(self, status)
        return True

    @call
    def wait(self, status: Status | None = None) -> Any:
        """Block until the operation is over, and return the object that it received."""
        activity = wait_one(self, status)
        return None if activity is None else activity.value()

    @classmethod
    @call
    def Waitall(
        cls, requests: Sequence["RequestBase"], statuses: list[Status] | None = None
    ) -> Literal[True]:
        """Block until all the operations are over."""
        wait_all(requests, activities_of(requests), statuses, False)
        return True

    @classmethod
    @call
    def waitall(
        cls, requests: Sequence["RequestBase"], statuses: list[Status] | None = None
    ) -> list[Any]:
        """Block until all the operations are over, and return the objects received."""
        activities = activities_of(requests)
        wait_all(requests, activities, statuses, False)
        return values_of(activities)


def issue(cls: type[R], activity: Activity) -> R:
    """Give the user a request of this class."""
    observer = universe().observer
    if observer is not None:
        observer.request_created(running(), activity)
    return wrap(cls, activity)


def activities_of(requests: Sequence[Any]) -> list[Any]:
    """Return what is under way behind each request, or None where nothing is."""
    activities = []
    for index in range(len(requests)):
        request = requests[index]
        if not isinstance(request, RequestBase):
            raise TypeError(f"expected a Request, not {type(request).__name__}")
        activities.append(under_way(request))
    return activities


def under_way(request: Handle) -> Activity | None:
    activity: Activity | None = request._core
    if activity is not None and activity.operation is None:
        if not activity.persistent:
            request._core = None  # a copy of this handle has seen it end
        return None
    return activity


def retire(task: Task, request: Handle, activity: Activity, status: Status | None) -> None:
    """Finish a request whose operation the task has waited for."""
    if not activity.persistent:
        request._core = None
    if activity.operation is None:  # it was listed twice
        return
    observer = universe().observer
    if observer is not None:
        observer.request_finished(task, activity)
    try:
        activity.finish(status)
    finally:
        activity.operation = None


def wait_one(request: Handle, status: Status | None) -> Activity | None:
    activity = under_way(request)
    if activity is None:
        empty_status(status)
    else:
        task = running()
        assert activity.operation is not None
        task.wait(activity.operation)
        retire(task, request, activity, status)
    return activity


def wait_all(requests: Sequence[Any], activities: list[Any], statuses: Any, keep: bool) -> None:
    """Wait for the activities, and retire their requests unless they are to be kept."""
    task = running()
    operations = []
    for activity in activities:
        if activity is not None:
            operations.append(activity.operation)
    task.wait_all(operations)
    first_problem = None
    for index in range(len(activities)):
        activity = activities[index]
        status = None if statuses is None else Status()
        try:
            if activity is not None and keep:
                activity.report(status)
            elif activity is not None:
                retire(task, requests[index], activity, status)
        except MPIError as problem:
            first_problem = first_problem or problem
            if status is not None:
                status.error = problem.Get_error_code()
        if status is not None:
            _store(status, statuses, index)
    if first_problem is not None:
        raise error(c.ERR_IN_STATUS, first_problem.detail, first_problem.kind) from first_problem


def _store(status: Status, statuses: Any, index: int) -> None:
    if index < len(statuses):
        copy_status(status, statuses[index])
    elif isinstance(statuses, list):
        statuses.append(status)


def values_of(activities: list[Any]) -> list[Any]:
    return [None if activity is None else activity.value() for activity in activities]

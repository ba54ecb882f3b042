# cython: nonecheck=True
"""`MPI.Request`, `MPI.Prequest` and `MPI.Grequest`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self

from dryrank.mpi import constants as c
from dryrank.mpi.activity import Activity
from dryrank.mpi.calls import call
from dryrank.mpi.errors import error
from dryrank.mpi.generalized import Generalized
from dryrank.mpi.p2p.transfer import Incoming
from dryrank.mpi.requests import any_over, cancel, free, issue, some_over, test_all, wait, wait_all
from dryrank.mpi.status import Status as CoreStatus
from dryrank.mpi.status import copy_status
from dryrank.ranks.shared.surface.errors import code_for
from dryrank.ranks.shared.surface.handle import Handle, define, expect, wrap
from dryrank.ranks.shared.surface.pickling import loads
from dryrank.ranks.shared.surface.status import Status

Requests = Sequence["Request"]
Statuses = list[Status] | None
Callback = Callable[..., None] | None


class Request(Handle):
    """A handle to an operation that runs while its rank does other things."""

    __slots__ = ()
    _kind = "Request"

    @call
    def Wait(self, status: Status | None = None) -> Literal[True]:
        """Block until the operation is over."""
        _wait(self, status)
        return True

    @call
    def wait(self, status: Status | None = None) -> Any:
        """Like `Wait`, and return the object that was received."""
        return value_of(_wait(self, status))

    @call
    def Test(self, status: Status | None = None) -> bool:
        """Tell whether the operation is over, and if so retire the request."""
        return _any([self], status)[1]

    @call
    def test(self, status: Status | None = None) -> tuple[bool, Any]:
        """Like `Test`, with the object that was received."""
        _, over, activity = _any([self], status)
        return over, value_of(activity)

    @call
    def Get_status(self, status: Status | None = None) -> bool:
        """Like `Test`, but keep the request."""
        return _any([self], status, keep=True)[1]

    @classmethod
    @call
    def Waitany(cls, requests: Requests, status: Status | None = None) -> int:
        """Block until one operation is over, and return its index."""
        return _any(requests, status, block=True)[0]

    @classmethod
    @call
    def waitany(cls, requests: Requests, status: Status | None = None) -> tuple[int, Any]:
        """Like `Waitany`, with the object that was received."""
        index, _, activity = _any(requests, status, block=True)
        return index, value_of(activity)

    @classmethod
    @call
    def Testany(cls, requests: Requests, status: Status | None = None) -> tuple[int, bool]:
        """Return the index of an operation that is over, and whether there is one."""
        return _any(requests, status)[:2]

    @classmethod
    @call
    def testany(cls, requests: Requests, status: Status | None = None) -> tuple[int, bool, Any]:
        """Like `Testany`, with the object that was received."""
        index, over, activity = _any(requests, status)
        return index, over, value_of(activity)

    @classmethod
    @call
    def Get_status_any(cls, requests: Requests, status: Status | None = None) -> tuple[int, bool]:
        """Like `Testany`, but keep the request."""
        return _any(requests, status, keep=True)[:2]

    @classmethod
    @call
    def Waitall(cls, requests: Requests, statuses: Statuses = None) -> Literal[True]:
        """Block until all the operations are over."""
        _all(requests, statuses, True, False)
        return True

    @classmethod
    @call
    def waitall(cls, requests: Requests, statuses: Statuses = None) -> list[Any] | None:
        """Like `Waitall`, and return the objects that were received."""
        return _values(_all(requests, statuses, True, False))

    @classmethod
    @call
    def Testall(cls, requests: Requests, statuses: Statuses = None) -> bool:
        """Tell whether all the operations are over, and only then retire the requests."""
        return _all(requests, statuses, False, False) is not None

    @classmethod
    @call
    def testall(cls, requests: Requests, statuses: Statuses = None) -> tuple[bool, Any]:
        """Like `Testall`, with the objects that were received."""
        activities = _all(requests, statuses, False, False)
        return activities is not None, _values(activities)

    @classmethod
    @call
    def Get_status_all(cls, requests: Requests, statuses: Statuses = None) -> bool:
        """Like `Testall`, but keep the requests."""
        return _all(requests, statuses, False, True) is not None

    @classmethod
    @call
    def Waitsome(cls, requests: Requests, statuses: Statuses = None) -> list[int] | None:
        """Block until an operation is over, and return the indices of all that are."""
        return _some(requests, statuses, block=True)[0]

    @classmethod
    @call
    def waitsome(cls, requests: Requests, statuses: Statuses = None) -> tuple[Any, Any]:
        """Like `Waitsome`, with the objects that were received."""
        indices, activities = _some(requests, statuses, block=True)
        return indices, _values(activities)

    @classmethod
    @call
    def Testsome(cls, requests: Requests, statuses: Statuses = None) -> list[int] | None:
        """Return the indices of the operations that are over."""
        return _some(requests, statuses)[0]

    @classmethod
    @call
    def testsome(cls, requests: Requests, statuses: Statuses = None) -> tuple[Any, Any]:
        """Like `Testsome`, with the objects that were received."""
        indices, activities = _some(requests, statuses)
        return indices, _values(activities)

    @classmethod
    @call
    def Get_status_some(cls, requests: Requests, statuses: Statuses = None) -> list[int] | None:
        """Like `Testsome`, but keep the requests."""
        return _some(requests, statuses, keep=True)[0]

    @call
    def Cancel(self) -> None:
        """Withdraw the operation if it has not been matched; it must still be waited for."""
        cancel(_activity(self))

    @call
    def Free(self) -> None:
        """Give up the request; an operation that is under way still completes."""
        activity, self._core = self._live(), None
        free(activity)

    cancel = Cancel
    get_status = Get_status
    get_status_any = Get_status_any
    get_status_all = Get_status_all
    get_status_some = Get_status_some


define(Request, "REQUEST_NULL", None)


def _copying(cls: Any, request: Request | None = None) -> Any:
    """A special kind of request copies only its own kind, or a null one."""
    made = Request.__new__(cls)
    if request is not None and expect(request, Request):
        made._core = expect(request, Prequest if issubclass(cls, Prequest) else Grequest)._core
    return made


class Prequest(Request):
    """A request that can be started again and again with the same arguments."""

    __slots__ = ()

    def __new__(cls, request: Request | None = None) -> Self:
        made: Self = _copying(cls, request)
        return made

    @call
    def Start(self) -> None:
        """Begin the operation."""
        self._live().start()

    @classmethod
    @call
    def Startall(cls, requests: list["Prequest"]) -> None:
        """Begin all the operations, in order."""
        for request in requests:
            Prequest.Start(Prequest(request))

    @call
    def Pready(self, partition: int) -> None:
        """Let one partition of a send go."""
        self._live().ready([partition])

    @call
    def Pready_range(self, partition_low: int, partition_high: int) -> None:
        """Let a range of partitions go, both ends included."""
        self._live().ready(range(partition_low, partition_high + 1))

    @call
    def Pready_list(self, partitions: Sequence[int]) -> None:
        """Let the listed partitions go."""
        self._live().ready(partitions)

    @call
    def Parrived(self, partition: int) -> bool:
        """Tell whether one partition of a receive can be read."""
        return not self or bool(self._live().has_arrived(partition))


class _WithResult(Generalized):
    result: Any = None


class Grequest(Request):
    """A request that is over when the user says so."""

    __slots__ = ("_generalized",)
    _generalized: _WithResult | None  # outlives Free, after which Complete is still due

    def __new__(cls, request: Request | None = None) -> Self:
        made: Self = _copying(cls, request)
        return made

    @classmethod
    def Start(
        cls,
        query_fn: Callback = None,
        free_fn: Callback = None,
        cancel_fn: Callback = None,
        args: tuple[Any] | None = None,
        kwargs: dict[str, Any] | None = None,
    ) -> "Grequest":
        """Make a request that calls these functions when it is queried, freed or cancelled."""
        rest, named = tuple(args or ()), dict(kwargs or {})

        def run(name: str, function: Callback, *first: object) -> int:
            try:
                if function is not None:
                    function(*first, *rest, **named)
            except Exception as problem:
                detail = f"the request's {name} function raised {problem!r}"
                raise error(code_for(problem), detail) from None
            return c.SUCCESS

        def query(status: CoreStatus) -> int:
            answer = Status()
            run("query", query_fn, answer)
            answer.cancelled = answer.cancelled and cancel_fn is not None
            copy_status(answer, status)
            return c.SUCCESS

        freer = None if free_fn is None else partial(run, "free", free_fn)
        canceller = None if cancel_fn is None else partial(run, "cancel", cancel_fn)
        activity = _WithResult(None if query_fn is None else query, freer, canceller)
        request = wrap(Grequest, issue(activity))
        request._generalized = activity
        return request

    @call
    def Complete(self) -> None:
        """Declare the operation over."""
        self._activity().complete()

    @call
    def complete(self, obj: Any = None) -> None:
        """Declare the operation over, with an object for `wait` to return."""
        self._activity().result = obj
        Grequest.Complete(self)

    def _activity(self) -> _WithResult:
        activity: _WithResult = getattr(self, "_generalized", None) or self._live()
        return activity


def value_of(activity: Activity | None) -> Any:
    """What the lower-case `wait` returns."""
    if isinstance(activity, Incoming):
        return loads(activity.receive.data)
    return activity.result if isinstance(activity, _WithResult) else None


def _values(activities: list[Activity | None] | None) -> list[Any] | None:
    return None if activities is None else [value_of(activity) for activity in activities]


def _activity(request: Handle) -> Activity | None:
    """This makes the handle null if it, or a copy of it, has seen its request end."""
    activity: Activity | None = request._core
    if activity is not None and activity.is_spent():
        activity = request._core = None
    return activity


def _handles(requests: Requests) -> list[Request]:
    handles, usual = [], Request
    for index in range(len(requests)):
        request = requests[index]
        handles.append(request if type(request) is usual else expect(request, usual))
    return handles


def _activities(handles: list[Request]) -> list[Activity | None]:
    return [_activity(request) for request in handles]


def _wait(request: Handle, status: Status | None) -> Activity | None:
    activity = _activity(request)
    try:
        wait(activity, status)
    finally:
        _activity(request)
    return activity


def _any(
    requests: Requests, status: Status | None, block: bool = False, keep: bool = False
) -> tuple[int, bool, Activity | None]:
    handles = _handles(requests)
    activities = _activities(handles)
    try:
        index, over = any_over(activities, status, block, keep)
    finally:
        _settle(handles, None, None)
    return index, over, None if index == c.UNDEFINED else activities[index]


def _some(
    requests: Requests, statuses: Statuses, block: bool = False, keep: bool = False
) -> tuple[list[int] | None, list[Activity | None] | None]:
    handles = _handles(requests)
    activities = _activities(handles)
    found: list[CoreStatus] | None = None if statuses is None else []
    try:
        indices = some_over(activities, found, block, keep)
    finally:
        _settle(handles, found, statuses)
    return indices, None if indices is None else [activities[index] for index in indices]


def _all(
    requests: Requests, statuses: Statuses, block: bool, keep: bool
) -> list[Activity | None] | None:
    handles = _handles(requests)
    activities = _activities(handles)
    found: list[CoreStatus] | None = None if statuses is None else []
    try:
        if block:
            wait_all(activities, found, keep)
        return activities if block or test_all(activities, found, keep) else None
    finally:
        _settle(handles, found, statuses)


def _settle(handles: list[Request], found: list[CoreStatus] | None, statuses: Any) -> None:
    for request in handles:
        _activity(request)
    for index, status in enumerate(found or ()):
        if index >= len(statuses) and isinstance(statuses, list):
            statuses.append(Status())
        if index < len(statuses):
            copy_status(status, statuses[index])

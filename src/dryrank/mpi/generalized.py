"""`MPI.Grequest`: a request that the user's own code completes."""

import traceback
from collections.abc import Callable
from typing import Any, Self

from dryrank.engine.actors import Operation
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import Activity, copy_status
from dryrank.mpi.calls import as_compute, call
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import expect
from dryrank.mpi.requests import Request
from dryrank.mpi.state import running
from dryrank.mpi.status import Status
from dryrank.mpi.waiting import issue

__all__ = ["Grequest"]

Callback = Callable[..., None] | None


class Generalized(Activity):
    def __init__(
        self, callbacks: dict[str, Callback], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        self.end = Operation(running().owner)
        super().__init__(self.end)
        self.callbacks = callbacks
        self.args = args
        self.kwargs = kwargs
        self.result: Any = None
        self.abandoned = False

    def complete(self, task: Task) -> None:
        if self.end.done:
            raise error(c.ERR_REQUEST, "the request has been completed before")
        self.end.begun = task.clock
        self.end.complete(task.clock)
        if self.abandoned:
            self._call_back("free")

    def report(self, status: Status | None) -> None:
        answer = Status()
        self._call_back("query", answer)
        answer.cancelled = answer.cancelled and self.callbacks["cancel"] is not None
        if status is not None:
            copy_status(answer, status)

    def finish(self, status: Status | None) -> None:
        try:
            self.report(status)
        finally:
            self._call_back("free")

    def value(self) -> Any:
        return self.result

    def cancel(self, task: Task) -> None:
        self._call_back("cancel", bool(self.end.done))

    def abandon(self, task: Task) -> None:
        self.abandoned = True
        if self.end.done:
            self._call_back("free")

    def _call_back(self, name: str, *first: object) -> None:
        """As when C calls Python, an exception is printed and only an error code gets through."""
        function = self.callbacks[name]
        try:
            if function is not None:
                as_compute(lambda: function(*first, *self.args, **self.kwargs))
        except Exception as problem:
            traceback.print_exception(problem)
            code = problem.Get_error_code() if isinstance(problem, MPIError) else c.ERR_OTHER
            raise error(code, f"the request's {name} function raised {problem!r}") from None


class Grequest(Request):
    """A request that is over when the user says so."""

    __slots__ = ("_generalized",)
    _generalized: Generalized | None  # outlives Free, after which Complete is still due

    def __new__(cls, request: Request | None = None) -> Self:
        self = super().__new__(cls)
        if request is not None and expect(request, Request):
            self._core = expect(request, Grequest)._core
        return self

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
        callbacks = {"query": query_fn, "free": free_fn, "cancel": cancel_fn}
        activity = Generalized(callbacks, tuple(args or ()), dict(kwargs or {}))
        request: Grequest = issue(Grequest, activity)
        request._generalized = activity
        return request

    @call
    def Complete(self) -> None:
        """Declare the operation over."""
        self._activity().complete(running())

    @call
    def complete(self, obj: Any = None) -> None:
        """Declare the operation over, with an object for `wait` to return."""
        self._activity().result = obj
        Grequest.Complete(self)

    def _activity(self) -> Generalized:
        activity: Generalized = getattr(self, "_generalized", None) or self._live()
        return activity

"""The border between the user's code, whose CPU time counts, and the library's, whose does not."""

from collections.abc import Callable
from functools import WRAPPER_ASSIGNMENTS, update_wrapper
from typing import Any, TypeVar, cast

from dryrank.engine.task import Task
from dryrank.mpi.errors import MPIError
from dryrank.mpi.observer import MPIObserver
from dryrank.mpi.state import observer_of, running
from dryrank.mpi.wrapper import Wrapper

F = TypeVar("F", bound=Callable[..., Any])
INSPECTED = (*WRAPPER_ASSIGNMENTS, "__code__", "__defaults__", "__kwdefaults__")


class Border(Wrapper):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._name = function, function.__name__
        update_wrapper(self, function, INSPECTED)

    def around(self, arguments: Any) -> Any:
        task: Task = running()
        if task.calls:
            return self.forward(arguments)
        task.doing = self._name
        try:
            task.enter_call()
            return self.forward(arguments)
        except MPIError as problem:
            _report(problem, self.first_of(arguments))
            raise
        finally:
            task.leave()
            task.doing = None

    def __reduce__(self) -> str:
        return str(self._function.__qualname__)

    def __repr__(self) -> str:
        return repr(self._function)


def call(function: F) -> F:
    """Mark an MPI call. While it lasts, the task's `doing` is the function's name.

    An MPI error on its way out goes to the observer, and to `_on_error` of the call's object.
    """
    return cast(F, Border(function))


def named(function: Callable[..., Any], name: str, doc: str | None) -> Callable[..., Any]:
    """Make an MPI call of a function that was written to serve under several names."""
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return call(function)


def _report(problem: MPIError, subject: Any) -> None:
    observer = observer_of(MPIObserver)
    if observer is not None:
        observer.raised(running(), problem)
    if hasattr(type(subject), "_on_error"):
        subject._on_error(problem)


def as_compute(function: Any, *args: Any) -> Any:
    """Run the user's code from inside a call, and charge its CPU time to the rank."""
    task: Task = running()
    depth, doing, in_library = task.calls, task.doing, task.in_library
    if not depth:
        return function(*args)
    task.calls, task.doing = 1, None
    task.leave()
    try:
        return function(*args)
    finally:
        task.doing = doing
        task.enter()
        task.calls, task.in_library = depth, in_library

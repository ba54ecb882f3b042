"""`MPI.Errhandler`: what happens to an error before it is raised."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from dryrank.mpi import constants as c
from dryrank.mpi.attributes import attach, attached
from dryrank.mpi.calls import as_compute
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import CONSTANTS, Handle, define, expect, wrap
from dryrank.mpi.state import abort, current, running

__all__ = ["Errhandler"]

T = TypeVar("T", bound=type)

# mpi4py's limit for each kind of object: a program that passes it here would fail there.
_MOST_HANDLERS = 32


@dataclass(frozen=True, eq=False)
class _Policy:
    fatal: bool = False
    function: Callable[[Any, int], None] | None = None
    kind: str | None = None


class _Created(Counter[str]):
    """How many handlers a process has made, by kind of object."""


class Errhandler(Handle):
    """A policy for errors."""

    _kind = "Errhandler"

    def Free(self) -> None:
        """Make this handle null; objects that use the handler keep it."""
        self._live()
        self._release()


ERRHANDLER_NULL = define(Errhandler, "ERRHANDLER_NULL", None)
ERRORS_ARE_FATAL = define(Errhandler, "ERRORS_ARE_FATAL", _Policy(fatal=True), 0x54000000)
ERRORS_RETURN = define(Errhandler, "ERRORS_RETURN", _Policy(), 0x54000001)
ERRORS_ABORT = define(Errhandler, "ERRORS_ABORT", _Policy(fatal=True), 0x54000003)

_BY_OPTION = {"exception": ERRORS_RETURN, "abort": ERRORS_ABORT, "fatal": ERRORS_ARE_FATAL}


def create_errhandler(kind: str, function: Callable[[Any, int], None]) -> Errhandler:
    """A handler that calls `function(object, code)`, for one kind of object."""
    if not callable(function):
        raise TypeError(f"an error handler must be callable, not {type(function).__name__}")
    created = current().own(_Created)
    if created[kind] == _MOST_HANDLERS:
        raise RuntimeError(f"mpi4py allows {_MOST_HANDLERS} error handlers for {kind} objects")
    created[kind] += 1
    return wrap(Errhandler, _Policy(function=function, kind=kind))


def get_errhandler(handle: Handle) -> Errhandler:
    """An object's handler."""
    _require_usable(handle)
    return wrap(Errhandler, _policy(handle))


def set_errhandler(handle: Handle, errhandler: Errhandler) -> None:
    """Replace an object's handler."""
    _require_usable(handle)
    policy: _Policy = expect(errhandler, Errhandler)._live()
    if policy.kind not in (None, handle._kind):
        raise error(c.ERR_ARG, f"a handler made for a {policy.kind} cannot serve a {handle._kind}")
    attach(handle).errhandler = policy


def inherit_errhandler(old: Handle, new: Handle) -> None:
    """Give a new object the handler of its origin, unless `mpi4py.rc.errors` names one."""
    policy = attached(old).errhandler
    if policy is not None and current().options.errors not in _BY_OPTION:
        attach(new).errhandler = policy


def call_errhandler(handle: Handle, code: int) -> None:
    """Run an object's handler for an error code."""
    _require_usable(handle)
    handled(handle, MPIError(code))


def handled(handle: Handle, failure: MPIError) -> MPIError:
    """Pass an error through an object's handler, and return it for raising if the run goes on."""
    failure.is_handled = True
    if not handle and handle._kind != "File":
        handle = CONSTANTS["COMM_SELF"]
    policy = _policy(handle)
    if policy.fatal:
        abort(failure.Get_error_class(), f"fatal MPI error: {failure}", failure.kind)
    if policy.function is not None:
        lent = handle._wrap(handle._core)
        as_compute(policy.function, lent, int(failure))
        lent._release()
    return failure


def handled_by_self(cls: T) -> T:
    """For a class with no handler of its own: its methods' errors go to COMM_SELF's."""

    def guard(method: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(method)
        def guarded(*args: Any, **kwargs: Any) -> Any:
            try:
                return method(*args, **kwargs)
            except MPIError as failure:
                # Inside another call, the error is that call's.
                if not (failure.is_handled or running().calls):
                    handled(CONSTANTS["COMM_SELF"], failure)
                raise

        return guarded

    for name, member in list(vars(cls).items()):
        if name[0].isupper() and isinstance(member, classmethod):
            setattr(cls, name, classmethod(guard(member.__func__)))
        elif name[0].isupper() and callable(member):
            setattr(cls, name, guard(member))
    return cls


def _require_usable(handle: Handle) -> None:
    # FILE_NULL holds the handler for files that are not open yet.
    if handle._kind != "File":
        handle._live()


def _policy(handle: Handle) -> _Policy:
    standard = ERRORS_RETURN if handle._kind == "File" else ERRORS_ARE_FATAL
    default = _BY_OPTION.get(current().options.errors, standard) if handle else ERRORS_RETURN
    policy: _Policy = attached(handle).errhandler or default._core
    return policy

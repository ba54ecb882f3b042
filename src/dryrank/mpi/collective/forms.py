"""The blocking, non-blocking and persistent methods of a collective, from one description."""

from collections.abc import Callable
from functools import partial
from inspect import Parameter, signature
from typing import Any, Concatenate, ParamSpec, TypeVar

from dryrank.mpi.calls import call
from dryrank.mpi.collective.meeting import Call
from dryrank.mpi.context import Endpoint, endpoint
from dryrank.mpi.handle import expect
from dryrank.mpi.info import INFO_NULL, Info
from dryrank.mpi.requests import Prequest, Request, persistent_for, request_for
from dryrank.mpi.state import running

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])


def forms(
    describe: Callable[Concatenate[Endpoint, P], Call],
) -> tuple[
    Callable[Concatenate[Any, P], None],
    Callable[Concatenate[Any, P], Request],
    Callable[..., Prequest],
]:
    """Given `bcast(end, buf, root=0)`, make the methods `Bcast`, `Ibcast` and `Bcast_init`."""
    name = describe.__name__.capitalize()
    immediate_name, persistent_name = f"I{describe.__name__}", f"{name}_init"
    purpose = str(describe.__doc__).rstrip(".")
    parameters = [_parameter("self"), *list(signature(describe).parameters.values())[1:]]

    def blocking(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> None:
        _run(describe(endpoint(self), *args, **kwargs), name)

    def immediate(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Request:
        return _begin(describe(endpoint(self), *args, **kwargs), immediate_name)

    def persistent(self: Any, /, *args: Any, **kwargs: Any) -> Prequest:
        if len(args) == len(parameters):
            expect(args[-1], Info)
            args = args[:-1]
        else:
            expect(kwargs.pop("info", INFO_NULL), Info)
        described = describe(endpoint(self), *args, **kwargs)
        described.persistent = True
        described.reserve()
        return persistent_for(lambda: _begin(described, persistent_name))

    with_info = [*parameters, _parameter("info", INFO_NULL)]
    return (
        _method(blocking, name, f"{purpose}.", parameters),
        _method(immediate, immediate_name, f"{purpose}, in the background.", parameters),
        _method(persistent, persistent_name, f"{purpose}, each time it is started.", with_info),
    )


def _run(described: Call, name: str) -> None:
    described.name = name
    described.run()


def _begin(described: Call, name: str) -> Request:
    described.name = name
    described.blocking = False
    return request_for(described.start(running()), partial(_conclude, described))


def _conclude(described: Call, status: object) -> None:
    described.finish()


def _parameter(name: str, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default)


def _method(function: F, name: str, doc: str, parameters: list[Parameter]) -> F:
    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    method: Any = call(function)
    method.__signature__ = signature(function).replace(parameters=parameters)
    named: F = method
    return named

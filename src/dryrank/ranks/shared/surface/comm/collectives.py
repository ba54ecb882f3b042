# cython: nonecheck=True
"""The collectives on buffers: `Bcast`, `Ibcast` and `Bcast_init`, for example, from one row."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

from dryrank.mpi.calls import named
from dryrank.mpi.collective import operations
from dryrank.mpi.collective.agreement import WORD, agree
from dryrank.mpi.collective.meeting import Call
from dryrank.mpi.collective.operations import begin, perform, prepare
from dryrank.mpi.context import Endpoint
from dryrank.ranks.shared.surface.arguments import integers
from dryrank.ranks.shared.surface.buffers.parser import Spec, TypedSpec, VectorSpec, parse
from dryrank.ranks.shared.surface.handle import core_of, endpoint, expect, wrap
from dryrank.ranks.shared.surface.info import INFO_NULL, Info
from dryrank.ranks.shared.surface.op import SUM, Op
from dryrank.ranks.shared.surface.requests import Prequest, Request

T = TypeVar("T", bound=type)
Describer = Callable[..., Call]  # of an endpoint, and then of the method's own parameters


def _paired(operation: Describer, sent: type = Spec, received: type = Spec) -> Describer:
    def describe(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
        return operation(end, sent(sendbuf), received(recvbuf))

    return describe


def _rooted(operation: Describer, sent: type = Spec, received: type = Spec) -> Describer:
    def describe(end: Endpoint, sendbuf: Any, recvbuf: Any, root: int = 0) -> Call:
        return operation(end, sent(sendbuf), received(recvbuf), root)

    return describe


def _combining(operation: Describer) -> Describer:
    def describe(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM) -> Call:
        return operation(end, Spec(sendbuf), Spec(recvbuf), core_of(op, "Op"))

    return describe


def _bcast(end: Endpoint, buf: Any, root: int = 0) -> Call:
    return operations.bcast(end, Spec(buf), root)


def _reduce(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM, root: int = 0) -> Call:
    return operations.reduce(end, Spec(sendbuf), Spec(recvbuf), core_of(op, "Op"), root)


def _reduce_scatter(
    end: Endpoint, sendbuf: Any, recvbuf: Any, recvcounts: Sequence[int] | None = None, op: Op = SUM
) -> Call:
    count, sent, within_group = parse(recvbuf, True).count, Spec(sendbuf), not end.context.remote
    in_place = sent.is_in_place() and within_group
    if recvcounts is not None:
        counts = integers(recvcounts, end.context.size)
    elif within_group and not in_place:
        counts = agree(end, "Reduce_scatter with no recvcounts", count, list, WORD)
    else:
        raise TypeError("recvcounts is needed with IN_PLACE, and on an intercommunicator")
    if min(counts) < 0 or (not in_place and count != counts[end.rank]):
        raise ValueError(f"the receive count {count} is not item {end.rank} of recvcounts")
    return operations.reduce_scatter(end, sent, Spec(recvbuf), counts, core_of(op, "Op"))


# Each row has the describer and the purpose; a "v" or a "w" says how the blocks may differ.
_SIZES = {"v": "the blocks may differ in size", "w": "each block has its own datatype"}
FOR_ALL = {
    "Barrier": (operations.barrier, "Wait for all the other ranks"),
    "Bcast": (_bcast, "Copy the root's data to every rank"),
    "Gather": (_rooted(operations.gather), "Collect a block from every rank at the root"),
    "Gatherv": (_rooted(operations.gather, Spec, VectorSpec), ""),
    "Scatter": (_rooted(operations.scatter), "Deal a block from the root to every rank"),
    "Scatterv": (_rooted(operations.scatter, VectorSpec, Spec), ""),
    "Allgather": (_paired(operations.allgather), "Collect a block from every rank at every rank"),
    "Allgatherv": (_paired(operations.allgather, Spec, VectorSpec), ""),
    "Alltoall": (_paired(operations.alltoall), "Pass a block from every rank to every rank"),
    "Alltoallv": (_paired(operations.alltoall, VectorSpec, VectorSpec), ""),
    "Alltoallw": (_paired(operations.alltoall, TypedSpec, TypedSpec), ""),
    "Reduce": (_reduce, "Combine all the ranks' data at the root"),
    "Allreduce": (_combining(operations.allreduce), "Combine all the ranks' data at every rank"),
    "Reduce_scatter": (_reduce_scatter, "Combine all the ranks' data, and deal it out in blocks"),
    "Reduce_scatter_block": (
        _combining(operations.reduce_scatter_block),
        "Deal equal blocks of a `Reduce`",
    ),
}
FOR_ONE_GROUP = {
    "Scan": (_combining(operations.scan), "Combine the data of the ranks up to this one, at each"),
    "Exscan": (_combining(operations.exscan), "Combine the data of the ranks before it, at each"),
}
FOR_NEIGHBORS = {
    "Neighbor_allgather": (_paired(operations.neighbor_allgather), "Collect neighbours' blocks"),
    "Neighbor_allgatherv": (_paired(operations.neighbor_allgather, Spec, VectorSpec), ""),
    "Neighbor_alltoall": (_paired(operations.neighbor_alltoall), "Pass each neighbour a block"),
    "Neighbor_alltoallv": (_paired(operations.neighbor_alltoall, VectorSpec, VectorSpec), ""),
    "Neighbor_alltoallw": (_paired(operations.neighbor_alltoall, TypedSpec, TypedSpec), ""),
}


def with_collectives(rows: dict[str, tuple[Any, str]]) -> Callable[[T], T]:
    def add(cls: T) -> T:
        for name, (describe, purpose) in rows.items():
            doc = f"{purpose}." if purpose else f"Like `{name[:-1]}`, but {_SIZES[name[-1]]}."
            for method in _forms(name, describe, doc):
                setattr(cls, method.__name__, method)
        return cls

    return add


def _forms(name: str, describe: Describer, doc: str) -> list[Any]:
    immediate_name, persistent_name = f"I{name.lower()}", f"{name}_init"
    parameters = [_parameter("self"), *list(signature(describe).parameters.values())[1:]]

    def blocking(self: Any, /, *args: Any, **kwargs: Any) -> None:
        end = endpoint(self)  # compiled, ** copies even an empty dict
        perform(describe(end, *args, **kwargs) if kwargs else describe(end, *args), name)

    def immediate(self: Any, /, *args: Any, **kwargs: Any) -> Request:
        return wrap(Request, begin(describe(endpoint(self), *args, **kwargs), immediate_name))

    def persistent(self: Any, /, *args: Any, **kwargs: Any) -> Prequest:
        if len(args) == len(parameters):
            expect(args[-1], Info)
            args = args[:-1]
        else:
            expect(kwargs.pop("info", INFO_NULL), Info)
        return wrap(Prequest, prepare(describe(endpoint(self), *args, **kwargs), persistent_name))

    methods: list[Any] = [
        named(blocking, name, doc),
        named(immediate, immediate_name, f"Begin `{name}`."),
        named(persistent, persistent_name, f"Prepare `{name}`."),
    ]
    for method, more in zip(methods, ([], [], [_parameter("info", INFO_NULL)]), strict=True):
        method.__signature__ = Signature(parameters + more)
    return methods


def _parameter(name: str, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default)

"""Each collective on buffers, described once: `forms` makes its three methods from this."""

from collections.abc import Sequence
from typing import Any

from dryrank.mpi.arguments import integers
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.buffers.parser import is_in_place, parse, parse_blocks, parse_vector, parse_w
from dryrank.mpi.collective.agreement import WORD, agree
from dryrank.mpi.collective.exchange import Exchange
from dryrank.mpi.collective.layout import Even, Layout, Uneven
from dryrank.mpi.collective.meeting import FROM_ROOT, TO_ROOT, Call
from dryrank.mpi.collective.reductions import Reduction
from dryrank.mpi.context import Endpoint
from dryrank.mpi.op import SUM, Op

# How a specification gives its blocks: all alike, with counts, or with counts and datatypes
EVEN = 0
VECTOR = 1
TYPED = 2


def whole(spec: Any, writable: bool) -> Layout:
    return Even(parse(spec, writable), 1)


def divided(spec: Any, writable: bool, blocks: int, form: int) -> Layout:
    if form == EVEN:
        return Even(parse_blocks(spec, writable, blocks), blocks)
    return Uneven((parse_vector if form == VECTOR else parse_w)(spec, writable, blocks))


def barrier(end: Endpoint) -> Call:
    """Wait for all the other ranks."""
    return Call(end, "barrier")


def bcast(end: Endpoint, buf: Any, root: int = 0) -> Call:
    """Copy the root's data to every rank."""
    call = Exchange(end, "bcast", FROM_ROOT, root)
    if call.at_root:
        return call.carry(whole(buf, False), None, False)
    return call.carry(None, whole(buf, True) if call.sources else None, False)


def gather(end: Endpoint, sendbuf: Any, recvbuf: Any, root: int = 0) -> Call:
    """Collect an equal block from every rank at the root."""
    return _collect(Exchange(end, "gather", TO_ROOT, root), sendbuf, recvbuf, EVEN)


def gatherv(end: Endpoint, sendbuf: Any, recvbuf: Any, root: int = 0) -> Call:
    """Collect a block of any size from every rank at the root."""
    return _collect(Exchange(end, "gatherv", TO_ROOT, root), sendbuf, recvbuf, VECTOR)


def allgather(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
    """Collect an equal block from every rank at every rank."""
    return _collect(Exchange(end, "allgather"), sendbuf, recvbuf, EVEN)


def allgatherv(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
    """Collect a block of any size from every rank at every rank."""
    return _collect(Exchange(end, "allgatherv"), sendbuf, recvbuf, VECTOR)


def _collect(call: Exchange, sendbuf: Any, recvbuf: Any, form: int) -> Call:
    incoming = divided(recvbuf, True, len(call.sources), form) if call.sources else None
    if incoming is not None and _in_place(call, sendbuf):
        return call.carry(Even(incoming.block(call.seat), 1), incoming, True)
    return call.carry(whole(sendbuf, False) if call.destinations else None, incoming, False)


def scatter(end: Endpoint, sendbuf: Any, recvbuf: Any, root: int = 0) -> Call:
    """Deal an equal block from the root to every rank."""
    return _deal(Exchange(end, "scatter", FROM_ROOT, root), sendbuf, recvbuf, EVEN)


def scatterv(end: Endpoint, sendbuf: Any, recvbuf: Any, root: int = 0) -> Call:
    """Deal a block of any size from the root to every rank."""
    return _deal(Exchange(end, "scatterv", FROM_ROOT, root), sendbuf, recvbuf, VECTOR)


def _deal(call: Exchange, sendbuf: Any, recvbuf: Any, form: int) -> Call:
    outgoing = divided(sendbuf, False, len(call.destinations), form) if call.at_root else None
    if not call.sources or (call.at_root and is_in_place(recvbuf)):
        return call.carry(outgoing, None, False)
    return call.carry(outgoing, whole(recvbuf, True), False)


def alltoall(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
    """Pass an equal block from every rank to every rank."""
    return _swap(Exchange(end, "alltoall"), sendbuf, recvbuf, EVEN)


def alltoallv(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
    """Pass a block of any size from every rank to every rank."""
    return _swap(Exchange(end, "alltoallv"), sendbuf, recvbuf, VECTOR)


def alltoallw(end: Endpoint, sendbuf: Any, recvbuf: Any) -> Call:
    """Pass a block of any size and datatype from every rank to every rank."""
    return _swap(Exchange(end, "alltoallw"), sendbuf, recvbuf, TYPED)


def _swap(call: Exchange, sendbuf: Any, recvbuf: Any, form: int) -> Call:
    incoming = divided(recvbuf, True, len(call.sources), form)
    if _in_place(call, sendbuf):
        return call.carry(incoming, incoming, True)
    return call.carry(divided(sendbuf, False, len(call.destinations), form), incoming, False)


def reduce(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM, root: int = 0) -> Call:
    """Combine all the ranks' data at the root."""
    call = Reduction(end, "reduce", TO_ROOT, root)
    if call.sources and call.destinations:
        return _combine(call, sendbuf, recvbuf, op)
    if call.sources:
        return call.combining(None, parse(recvbuf, True), op)
    if call.destinations:
        return call.combining(parse(sendbuf, False), None, op)
    return call


def allreduce(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM) -> Call:
    """Combine all the ranks' data at every rank."""
    return _combine(Reduction(end, "allreduce"), sendbuf, recvbuf, op)


def scan(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM) -> Call:
    """Combine, at each rank, the data of the ranks up to and including it."""
    call = Reduction(end, "scan")
    call.sources = range(end.rank + 1)
    return _combine(call, sendbuf, recvbuf, op)


def exscan(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM) -> Call:
    """Combine, at each rank, the data of the ranks before it."""
    call = Reduction(end, "exscan")
    call.sources = range(end.rank)
    return _combine(call, sendbuf, recvbuf, op)


def _combine(call: Reduction, sendbuf: Any, recvbuf: Any, op: Op) -> Call:
    result = parse(recvbuf, True)
    if _in_place(call, sendbuf):
        return call.combining(result, result, op)
    contribution = parse(sendbuf, False)
    _require_alike(contribution, result, result.count)
    return call.combining(contribution, result, op)


def reduce_scatter_block(end: Endpoint, sendbuf: Any, recvbuf: Any, op: Op = SUM) -> Call:
    """Combine all the ranks' data, and deal an equal block of that to each."""
    call, ranks = Reduction(end, "reduce_scatter_block"), end.context.size
    if _in_place(call, sendbuf):
        result = parse_blocks(recvbuf, True, ranks)
        return call.combining(result, result, op)
    result, contribution = parse(recvbuf, True), parse_blocks(sendbuf, False, ranks)
    _require_alike(contribution, result, result.count * ranks)
    return call.combining(contribution, result, op)


def reduce_scatter(
    end: Endpoint, sendbuf: Any, recvbuf: Any, recvcounts: Sequence[int] | None = None, op: Op = SUM
) -> Call:
    """Combine all the ranks' data, and deal a block of any size of that to each."""
    call, result = Reduction(end, "reduce_scatter"), parse(recvbuf, True)
    contribution = result if _in_place(call, sendbuf) else parse(sendbuf, False)
    if recvcounts is not None:
        counts = integers(recvcounts, end.context.size)
    elif contribution is not result and end.context.remote is None:
        counts = agree(end, "Reduce_scatter with no recvcounts", result.count, list, WORD)
    else:
        raise TypeError("recvcounts is needed with IN_PLACE, and on an intercommunicator")
    _require_alike(contribution, result, sum(counts))
    if min(counts) < 0 or (contribution is not result and result.count != counts[end.rank]):
        raise ValueError(f"the receive count {result.count} is not item {end.rank} of recvcounts")
    call.combining(contribution, result, op).counts = counts
    if end.context.remote is None:
        call.terms = {"recvcounts": counts}
    return call


def _in_place(call: Call, spec: Any) -> bool:
    return is_in_place(spec) and call.end.context.remote is None


def _require_alike(contribution: Buffer, result: Buffer, count: int) -> None:
    if contribution.typemap is not result.typemap:
        raise ValueError("mismatch in send and receive MPI datatypes")
    if contribution.count != count:
        raise ValueError(f"mismatch in send count {contribution.count} and receive count {count}")

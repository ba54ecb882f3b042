"""The methods of `Win` that move data."""

from operator import index
from typing import Any

from dryrank.engine.actors import Operation
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.buffers.parser import is_integral, parse
from dryrank.mpi.calls import call
from dryrank.mpi.datatypes.basic import Family
from dryrank.mpi.datatypes.predefined import as_datatype
from dryrank.mpi.errors import error
from dryrank.mpi.handle import expect
from dryrank.mpi.onesided.access import Access
from dryrank.mpi.onesided.base import WinBase
from dryrank.mpi.onesided.port import Port
from dryrank.mpi.op import NO_OP, REPLACE, SUM, Op
from dryrank.mpi.reduction import check_op
from dryrank.mpi.requests import Request, request_for
from dryrank.mpi.state import running


class Transfers(WinBase):
    @call
    def Put(self, origin: Any, target_rank: int, target: Any = None) -> None:
        """Write to a rank's window."""
        _start(_put(self._port(), origin, target_rank, target))

    @call
    def Rput(self, origin: Any, target_rank: int, target: Any = None) -> Request:
        """Like `Put`; the request tells when the origin may be changed."""
        return request_for(_start(_put(self._port(), origin, target_rank, target)))

    @call
    def Get(self, origin: Any, target_rank: int, target: Any = None) -> None:
        """Read from a rank's window."""
        _start(_get(self._port(), origin, target_rank, target))

    @call
    def Rget(self, origin: Any, target_rank: int, target: Any = None) -> Request:
        """Like `Get`; the request tells when the data has come."""
        return request_for(_start(_get(self._port(), origin, target_rank, target)))

    @call
    def Accumulate(self, origin: Any, target_rank: int, target: Any = None, op: Op = SUM) -> None:
        """Combine data into a rank's window, each element atomically."""
        _start(_accumulate(self._port(), origin, target_rank, target, op))

    @call
    def Raccumulate(
        self, origin: Any, target_rank: int, target: Any = None, op: Op = SUM
    ) -> Request:
        """Like `Accumulate`; the request tells when the origin may be changed."""
        return request_for(_start(_accumulate(self._port(), origin, target_rank, target, op)))

    @call
    def Get_accumulate(
        self, origin: Any, result: Any, target_rank: int, target: Any = None, op: Op = SUM
    ) -> None:
        """Like `Accumulate`, and fetch what was there before."""
        _start(_fetch(self._port(), origin, result, target_rank, target, op))

    @call
    def Rget_accumulate(
        self, origin: Any, result: Any, target_rank: int, target: Any = None, op: Op = SUM
    ) -> Request:
        """Like `Get_accumulate`; the request tells when the result has come."""
        return request_for(_start(_fetch(self._port(), origin, result, target_rank, target, op)))

    @call
    def Fetch_and_op(
        self, origin: Any, result: Any, target_rank: int, target_disp: int = 0, op: Op = SUM
    ) -> None:
        """Like `Get_accumulate`, for one element."""
        port = self._port()
        if target_rank != c.PROC_NULL:
            given, found = parse(origin, False), parse(result, True)
            _require_single(origin=given, result=found)
            _start(_atomic(port, given, found, target_rank, index(target_disp), op))

    @call
    def Compare_and_swap(
        self, origin: Any, compare: Any, result: Any, target_rank: int, target_disp: int = 0
    ) -> None:
        """Fetch one element, and replace it if it equals another, atomically."""
        port = self._port()
        if target_rank == c.PROC_NULL:
            return
        given, expected, found = parse(origin, False), parse(compare, False), parse(result, True)
        _require_single(origin=given, compare=expected, result=found)
        basic = given.typemap.basic
        if basic is None or basic.family in (Family.REAL, Family.COMPLEX):
            detail = (
                f"Compare_and_swap takes integers, truth values and bytes, not {given.signature()}"
            )
            raise error(c.ERR_TYPE, detail)
        place = _target(port, given, target_rank, index(target_disp))
        _start(Access(port, target_rank, place, given, found, REPLACE, expected))


def _start(access: Access | None) -> Operation:
    """Set an access going; None stands for one to PROC_NULL."""
    task = running()
    if access is not None:
        return access.start(task)
    nothing = Operation(task.owner)
    nothing.complete(task.clock)
    return nothing


def _put(port: Port, origin: Any, rank: int, target: Any) -> Access | None:
    if rank == c.PROC_NULL:
        return None
    given = parse(origin, False)
    return Access(port, rank, _target(port, given, rank, target), origin=given)


def _get(port: Port, origin: Any, rank: int, target: Any) -> Access | None:
    if rank == c.PROC_NULL:
        return None
    found = parse(origin, True)
    return Access(port, rank, _target(port, found, rank, target), result=found)


def _accumulate(port: Port, origin: Any, rank: int, target: Any, op: Op) -> Access | None:
    if op == NO_OP:
        raise error(c.ERR_OP, "NO_OP is only for the calls that fetch")
    if rank == c.PROC_NULL:
        return None
    return _atomic(port, parse(origin, False), None, rank, target, op)


def _fetch(port: Port, origin: Any, result: Any, rank: int, target: Any, op: Op) -> Access | None:
    if rank == c.PROC_NULL:
        return None
    return _atomic(port, parse(origin, True), parse(result, True), rank, target, op)


def _atomic(
    port: Port, given: Buffer, found: Buffer | None, rank: int, target: Any, op: Op
) -> Access:
    expect(op, Op)
    place = _target(port, given, rank, target)
    if place.nbytes:
        check_op(op, place.datatype, rma=True)
        for own in (None if op == NO_OP else given, found):
            if own is not None and own.nbytes and own.typemap.unit is not place.typemap.unit:
                detail = f"{own.signature()} here cannot be {place.signature()} at the target"
                raise error(c.ERR_TYPE, detail, "type-mismatch")
    return Access(port, rank, place, given, found, op)


def _target(port: Port, like: Buffer, rank: int, target: Any) -> Buffer:
    """Find `displacement` or `(displacement, count, datatype)`; the rest is as at the origin."""
    if target is None:
        target = ()
    elif is_integral(target):
        target = (target,)
    elif not isinstance(target, list | tuple):
        raise ValueError("target: expecting a displacement, or a list or tuple")
    if len(target) > 3:
        raise ValueError("target: expecting 3 items at most")
    displacement = index(target[0]) if target else 0
    count = index(target[1]) if len(target) > 1 else like.count
    datatype = as_datatype(target[2]) if len(target) > 2 else like.datatype
    port.admit(index(rank))
    if displacement < 0:
        raise error(c.ERR_DISP, f"the target displacement cannot be {displacement}", "rma-bounds")
    return port.window.exposures[rank].find(rank, displacement, count, datatype)


def _require_single(**buffers: Buffer) -> None:
    for name, buffer in buffers.items():
        if buffer.count != 1:
            raise ValueError(f"{name}: expecting a single element, got {buffer.count}")
        if buffer.typemap is not buffers["origin"].typemap:
            raise ValueError(f"mismatch in origin and {name} MPI datatypes")

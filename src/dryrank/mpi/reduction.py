"""Applying operators to packed data."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import Context
from functools import cache, lru_cache
from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import locate
from dryrank.mpi.buffers.memory import is_folded
from dryrank.mpi.buffers.public import expose
from dryrank.mpi.calls import as_compute
from dryrank.mpi.datatypes.basic import Family
from dryrank.mpi.datatypes.datatype import Datatype
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle, wrap

Packed = bytes | memoryview

_INTEGERS = {Family.INTEGER, Family.FORTRAN_INTEGER}
_ORDERED = _INTEGERS | {Family.REAL}
_NUMBERS = _ORDERED | {Family.COMPLEX}
_TRUTHS = {Family.INTEGER, Family.LOGICAL}
_BITS = _INTEGERS | {Family.BYTE}

# For each element-wise operator: NumPy's function, and the types that it is defined for.
_ELEMENTWISE = {
    "MAX": ("maximum", _ORDERED),
    "MIN": ("minimum", _ORDERED),
    "SUM": ("add", _NUMBERS),
    "PROD": ("multiply", _NUMBERS),
    "LAND": ("logical_and", _TRUTHS),
    "LOR": ("logical_or", _TRUTHS),
    "LXOR": ("logical_xor", _TRUTHS),
    "BAND": ("bitwise_and", _BITS),
    "BOR": ("bitwise_or", _BITS),
    "BXOR": ("bitwise_xor", _BITS),
}
_LOCATING = {"MAXLOC": "greater", "MINLOC": "less"}
_ONE_SIDED = ("REPLACE", "NO_OP")


def check_op(op: Handle, datatype: Handle, rma: bool = False) -> None:
    """Refuse an operator that is not defined for a datatype, in a reduction or an accumulate."""
    if not isinstance(op, Handle) or op._kind != "Op":
        raise TypeError(f"expected Op, got {type(op).__name__}")
    operator, typemap = op._live(), datatype._live()
    if operator.function is None:
        _check_predefined(operator.name, typemap, rma)
    elif rma:
        raise error(c.ERR_OP, "one-sided calls take only predefined operators")


@lru_cache(maxsize=64)
def _check_predefined(name: str, typemap: TypeMap, rma: bool) -> None:
    unit = typemap.unit
    if name in _ONE_SIDED:
        problem = "" if rma else f"{name} is only for one-sided calls"
    elif not (rma or typemap.predefined):
        problem = f"{name} is not defined for derived datatypes: make an operator with Op.Create"
    elif unit is None:
        problem = f"{name} needs a datatype whose elements have one type" if typemap.size else ""
    elif name in _LOCATING:
        problem = f"{name} needs a pair type such as DOUBLE_INT" if unit.basic else ""
    else:
        defined = unit.basic and unit.basic.family in _ELEMENTWISE[name][1]
        problem = "" if defined else f"{name} is not defined for {unit.name}"
    if problem:
        raise error(c.ERR_OP, problem)


def fold(op: Handle, left: Packed, right: Packed, datatype: Handle) -> Packed:
    """Combine two equally long contributions; `left` is that of the lower ranks."""
    if not len(left):
        return b""
    operator, typemap = op._core, datatype._core
    if operator.function is not None:
        combined = _by_program(operator.function, typemap, left, right)  # it takes time, at least
        return left if is_folded(left) else right if is_folded(right) else combined
    if type(left) is memoryview and is_folded(left):
        return left
    if type(right) is memoryview and is_folded(right):
        return right
    if operator.name in _ELEMENTWISE:
        return _elementwise(operator.name, typemap.unit.basic.dtype)(left, right)
    return _by_location(operator.name, typemap, left, right)


@cache
def _elementwise(name: str, code: str) -> Callable[[Packed, Packed], bytes]:
    import numpy as np

    function, dtype = getattr(np, _ELEMENTWISE[name][0]), np.dtype(code)
    # As in C, integers wrap round and floats overflow without a word. NumPy keeps that setting
    # in a context variable, and to enter a context is far quicker than to change it each time.
    quiet = Context()
    quiet.run(np.seterr, all="ignore")

    def combine(left: Packed, right: Packed) -> bytes:
        x, y = np.frombuffer(left, dtype), np.frombuffer(right, dtype)
        packed: bytes = quiet.run(function, x, y).astype(dtype, copy=False).tobytes()
        return packed

    return combine


def _by_location(name: str, typemap: TypeMap, left: Packed, right: Packed) -> bytes:
    import numpy as np

    value = typemap.signature(1).runs[0][0]
    pair = np.dtype([("value", value.dtype), ("index", "i")])
    x, y = np.frombuffer(left, pair), np.frombuffer(right, pair)
    better = getattr(np, _LOCATING[name])(y["value"], x["value"])
    earlier = (y["value"] == x["value"]) & (y["index"] < x["index"])
    return np.where(better | earlier, y, x).tobytes()


def _by_program(
    function: Callable[..., Any], typemap: TypeMap, left: Packed, right: Packed
) -> Packed:
    """Call a program's operator on copies that are laid out as the datatype says."""
    count, datatype = len(left) // typemap.size, wrap(Datatype, typemap)
    low, high = typemap.reach(count)
    origin, span = -min(low, 0), max(count * typemap.extent, 0)
    arguments = []
    for packed in (left, right):
        memory = memoryview(bytearray(origin + max(high, span)))
        laid_out = locate(None, memory, origin, count, datatype)
        laid_out.write(packed)
        arguments.append(expose(memory[origin : origin + span]))
    as_compute(function, *arguments, datatype)
    return laid_out.read()

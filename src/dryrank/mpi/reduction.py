"""Applying operators to packed data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import locate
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
    name, unit = operator.name, typemap.unit
    if operator.function is not None:
        problem = "one-sided calls take only predefined operators" if rma else ""
    elif name in _ONE_SIDED:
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


def fold(op: Handle, parts: Sequence[Packed], datatype: Handle) -> bytes:
    """Combine equally long contributions from left to right."""
    if len(parts) == 1 or not len(parts[0]):
        return bytes(parts[0])
    operator, typemap = op._core, datatype._core
    if operator.function is None and operator.name in _ELEMENTWISE:
        return _elementwise(operator.name, parts, typemap.unit.basic.dtype, False)[0]
    return bytes(reduce(_combiner(operator, typemap), parts))


def scan(op: Handle, parts: Sequence[Packed], datatype: Handle) -> list[bytes]:
    """The fold of every prefix of the contributions."""
    if len(parts) < 2 or not len(parts[0]):
        return [bytes(part) for part in parts]
    operator, typemap = op._core, datatype._core
    if operator.function is None and operator.name in _ELEMENTWISE:
        return _elementwise(operator.name, parts, typemap.unit.basic.dtype, True)
    return [bytes(prefix) for prefix in accumulate(parts, _combiner(operator, typemap))]


def _elementwise(name: str, parts: Sequence[Packed], dtype: str, prefixes: bool) -> list[bytes]:
    import numpy as np

    function = getattr(np, _ELEMENTWISE[name][0])
    # As in C, integers wrap round and floats overflow without a word.
    with np.errstate(all="ignore"):
        if len(parts) > 4 and len(parts[0]) <= 256:
            # One call for all ranks. Unlike `reduce`, `accumulate` keeps to their order.
            table = np.frombuffer(b"".join(parts), dtype).reshape(len(parts), -1)
            kind = bool if name.startswith("L") else dtype
            rows = function.accumulate(table, dtype=kind).astype(dtype, copy=False)
            return (
                [bytes(parts[0]), *map(np.ndarray.tobytes, rows[1:])]
                if prefixes
                else [rows[-1].tobytes()]
            )
        total = np.frombuffer(parts[0], dtype).copy()
        results = []
        for part in parts[1:]:
            if prefixes:
                results.append(total.tobytes())
            function(total, np.frombuffer(part, dtype), out=total)
        return [*results, total.tobytes()]


def _combiner(operator: Any, typemap: TypeMap) -> Callable[[Packed, Packed], Packed]:
    if operator.function is not None:
        return lambda left, right: _by_program(operator.function, typemap, left, right)
    if operator.name in _LOCATING:
        return lambda left, right: _by_location(operator.name, typemap, left, right)
    combine: Callable[[Packed, Packed], Packed] = operator.on_objects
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
) -> bytes:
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

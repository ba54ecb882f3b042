"""`MPI.Op`: the operators of reductions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from dryrank.mpi import constants as c
from dryrank.mpi.buffers.parser import parse
from dryrank.mpi.buffers.uses import note_use
from dryrank.mpi.errhandler import handled_by_self
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle, define, wrap
from dryrank.mpi.reduction import check_op, fold
from dryrank.mpi.state import current

__all__ = ["Op"]

# mpi4py's limit: a program that passes it here would fail there.
_MOST_OPERATORS = 32


@dataclass(frozen=True, eq=False)
class Operator:
    """An operator's core. Only a program's own has a `function`."""

    name: str
    commutative: bool
    on_objects: Callable[[Any, Any], Any]
    function: Callable[[Any, Any, Any], Any] | None = None


class _Created(set[Operator]):
    """The operators that a process has made and not freed."""


@handled_by_self
class Op(Handle):
    """A way to combine two values."""

    _kind = "Op"
    _from_number = False  # mpi4py cannot find such a handle's function again

    def __reduce__(self) -> str | tuple[Any, ...]:
        if self.is_predefined or self._from_number:
            return super().__reduce__()
        return type(self).Create, (self._core.function, self._core.commutative)

    def __call__(self, x: Any, y: Any) -> Any:
        if self._core is None:
            raise ValueError("a null operator cannot be called")
        return self._core.on_objects(x, y)

    @classmethod
    def fromhandle(cls, handle: int) -> Self:
        """Return the operator that an integer stands for."""
        op = super().fromhandle(handle)
        op._from_number = True
        return op

    @classmethod
    def Create(cls, function: Callable[[Any, Any, Any], Any], commute: bool = False) -> Self:
        """Make an operator from `function(left, right_and_result, datatype)`."""
        if not callable(function):
            raise TypeError(f"an operator must be callable, not {type(function).__name__}")
        created = current().own(_Created)
        if len(created) == _MOST_OPERATORS:
            raise RuntimeError(f"mpi4py allows {_MOST_OPERATORS} operators at once: Free some")
        name = getattr(function, "__qualname__", type(function).__name__)
        core = Operator(name, bool(commute), lambda x, y: function(x, y, None), function)
        created.add(core)
        return wrap(cls, core)

    def Free(self) -> None:
        """Make this handle null."""
        if self._live().function is None:
            raise error(c.ERR_OP, f"{self._core.name} is predefined and cannot be freed")
        current().own(_Created).discard(self._core)
        self._release()

    def Is_commutative(self) -> bool:
        """Tell whether the order of the operands is free."""
        return bool(self._live().commutative)

    is_commutative = property(Is_commutative)

    @property
    def is_predefined(self) -> bool:
        """Whether the operator is MPI's own."""
        return self._is_named()

    def Reduce_local(self, inbuf: Any, inoutbuf: Any) -> None:
        """Replace `inoutbuf` by `inbuf` combined with it."""
        right, left = note_use(parse(inoutbuf, True), True), note_use(parse(inbuf, False), False)
        if left.typemap is not right.typemap:
            raise ValueError("the two buffers have different datatypes")
        if left.count != right.count:
            raise ValueError(f"one buffer has {left.count} entries and the other {right.count}")
        check_op(self, right.datatype)
        right.write(fold(self, left.view(), right.view(), right.datatype))


def _located(better: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """MINLOC or MAXLOC on pairs of value and index; the lower index breaks a tie."""

    def choose(x: Any, y: Any) -> Any:
        (left, i), (right, j) = x, y
        if better(left, right) or not (better(right, left) or j < i):
            return left, i
        return right, j

    return choose


# In the order of their handles.
_PREDEFINED: dict[str, Callable[[Any, Any], Any]] = {
    "MAX": max,
    "MIN": min,
    "SUM": operator.add,
    "PROD": operator.mul,
    "LAND": lambda x, y: bool(x) & bool(y),
    "BAND": operator.and_,
    "LOR": lambda x, y: bool(x) | bool(y),
    "BOR": operator.or_,
    "LXOR": lambda x, y: bool(x) ^ bool(y),
    "BXOR": operator.xor,
    "MINLOC": _located(operator.lt),
    "MAXLOC": _located(operator.gt),
    "REPLACE": lambda x, y: y,
    "NO_OP": lambda x, y: x,
}

OP_NULL = define(Op, "OP_NULL", None)
_ops = {
    name: define(Op, name, Operator(name, name not in ("REPLACE", "NO_OP"), function), number)
    for number, (name, function) in enumerate(_PREDEFINED.items(), 0x58000001)
}
SUM, MAX, MIN, REPLACE, NO_OP = (_ops[name] for name in ("SUM", "MAX", "MIN", "REPLACE", "NO_OP"))

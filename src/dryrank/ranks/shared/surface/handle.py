# cython: nonecheck=True
"""What all MPI objects have in common.

A program holds *handles*. Copies of a handle refer to one *core*, the object itself, and are
equal; freeing a handle makes that one null and leaves its copies as they were.
"""

from __future__ import annotations

from copyreg import __newobj__  # type: ignore[attr-defined]
from typing import Any, Self, TypeVar

from dryrank.mpi.context import Endpoint
from dryrank.mpi.endpoints import alone, checked
from dryrank.mpi.errors import class_for, error, null
from dryrank.mpi.state import current

H = TypeVar("H", bound="Handle")
T = TypeVar("T")

# COMM_WORLD and COMM_SELF are one object for all ranks, so they hold these in place of an end.
WORLD, SELF = object(), object()

_NULL_NUMBERS = {
    "Comm": 0x04000000,
    "Datatype": 0x0C000000,
    "Errhandler": 0x14000000,
    "File": 0,
    "Group": 0x08000000,
    "Info": 0x1C000000,
    "Message": 0x2C000000,
    "Op": 0x18000000,
    "Request": 0x2C000000,
    "Session": 0x38000000,
    "Win": 0x20000000,
}
_FIRST_NUMBER = 0x70000000

#: Every predefined handle, by its name in the MPI module.
CONSTANTS: dict[str, Any] = {}


class _Numbers:
    """Integers that stand for cores. A core gets one when a program first asks for it."""

    def __init__(self) -> None:
        self.by_core: dict[tuple[str, int], int] = {}
        self.cores: dict[tuple[str, int], object] = {}

    def add(self, kind: str, core: object, number: int) -> None:
        self.by_core[kind, id(core)] = number
        self.cores[kind, number] = core


_predefined = _Numbers()
_names: dict[tuple[str, int], str] = {}


class Handle:
    """A reference to an MPI object."""

    _kind = ""

    def __cinit__(self, original: Handle | None = None, **named: Handle | None) -> None:
        self._core: Any = None
        self._constant: str | None = None
        if named:
            original = named.pop(self._kind.lower(), original)
            if named:
                raise TypeError(f"{self._kind}() got an unexpected keyword {min(named)!r}")
        if original is not None:
            self._core = of_kind(original, self._kind)._core

    def __eq__(self, other: object, /) -> bool:
        if not isinstance(other, Handle) or other._kind != self._kind:
            return NotImplemented
        return self._core is other._core

    def __bool__(self) -> bool:
        return self._core is not None

    def __reduce__(self) -> str | tuple[Any, ...]:
        name = _names.get((self._kind, id(self._core)))
        if name is None:
            raise ValueError(f"cannot serialize 'mpi4py.MPI.{type(self).__name__}' instance")
        if self._constant is not None:
            return constant, (self._constant,)
        return __newobj__, (type(self), CONSTANTS[name])

    def _live(self) -> Any:
        """The core, which a null handle does not have."""
        if self._core is None:
            raise null(self._kind)
        return self._core

    def _release(self) -> None:
        if self._constant is None:
            self._core = None

    def _is_named(self) -> bool:
        return (self._kind, id(self._core)) in _names

    def _dispose(self) -> None:
        self.Free()  # type: ignore[attr-defined]

    def _subject(self) -> Any:
        """What names, attributes and error handlers are attached to."""
        return self._live()

    @classmethod
    def _standard_class(cls) -> Any:
        """The class of MPI's that a program's subclass derives from."""
        ours = ("dryrank.", "mpi4py.MPI")
        return next(base for base in cls.__mro__ if base.__module__.startswith(ours))

    @classmethod
    def _wrap(cls, core: object) -> Any:
        return wrap(cls._standard_class(), core)

    @property
    def handle(self) -> int:
        """The integer that stands for this object."""
        key = self._kind, id(self._core)
        if key in _predefined.by_core:
            return _predefined.by_core[key]
        numbers = current().own(_Numbers)
        if key not in numbers.by_core:
            numbers.add(self._kind, self._core, _FIRST_NUMBER + len(numbers.cores))
        return numbers.by_core[key]

    @classmethod
    def fromhandle(cls, handle: int) -> Self:
        """Return the object that an integer stands for."""
        key = cls._kind, handle
        numbers = _predefined if key in _predefined.cores else current().own(_Numbers)
        if key not in numbers.cores:
            raise error(class_for(cls._kind), f"no {cls._kind} of this rank has handle {handle}")
        found: Self = cls._wrap(numbers.cores[key])
        return found

    def free(self) -> None:
        """Free the object, unless it is null or predefined."""
        if self._is_named():
            self._release()
        elif self._core is not None:
            self._dispose()

    def toint(self) -> int:
        """Return the integer that stands for this object."""
        return self.handle

    @classmethod
    def fromint(cls, arg: int, /) -> Self:
        """Return the object that an integer stands for."""
        return cls.fromhandle(arg)

    def py2f(self) -> int:
        """Return the integer that stands for this object in Fortran."""
        return self.handle

    @classmethod
    def f2py(cls, arg: int) -> Self:
        """Return the object that a Fortran integer stands for."""
        return cls.fromhandle(arg)


def construct_in_new(cls: Any) -> None:
    """Have `__new__` run `__cinit__`, as it does once compiled.

    Subclasses in programs rely on it: they pass the object to copy to `__new__` alone.
    """

    def new(subclass: Any, *args: object, **named: object) -> object:
        made = object.__new__(subclass)
        cls.__cinit__(made, *args, **named)
        return made

    if hasattr(cls, "__cinit__"):
        cls.__new__ = staticmethod(new)


construct_in_new(Handle)


def wrap(cls: type[H], core: object) -> H:
    """A new handle to a core. A subclass's `__init__` is not run."""
    made = cls.__new__(cls)
    made._core = core
    return made


def define(cls: type[H], name: str, core: object, number: int | None = None) -> H:
    """Make a predefined handle, which all ranks share. A second name for a core needs no number."""
    made = CONSTANTS[name] = wrap(cls, core)
    made._constant = name
    if (cls._kind, id(core)) not in _names:
        _names[cls._kind, id(core)] = name
        _predefined.add(cls._kind, core, _NULL_NUMBERS[cls._kind] if number is None else number)
    return made


def constant(name: str) -> Any:
    """The predefined handle that has a name; pickles refer to them through this."""
    return CONSTANTS[name]


def expect(given: object, cls: type[T]) -> T:
    """Refuse an argument that is not of the MPI class that the call takes."""
    if not isinstance(given, cls):
        raise TypeError(f"expected {cls.__name__}, got {type(given).__name__}")
    return given


def of_kind(given: object, kind: str) -> Handle:
    """Like `expect`, by the name of the class."""
    if not isinstance(given, Handle) or given._kind != kind:
        raise TypeError(f"expected {kind}, got {type(given).__name__}")
    return given


def core_of(given: object, kind: str) -> Any:
    """The core of an argument that must be a handle of some kind, and not a null one."""
    return of_kind(given, kind)._live()


def resolved(core: Any) -> Endpoint | None:
    """The running rank's end, from the core of a communicator's handle."""
    return current().world if core is WORLD else alone() if core is SELF else core


def endpoint(comm: Handle) -> Endpoint:
    """The running rank's end of a communicator that it may use now."""
    rank = current()
    return rank.world if rank.active and comm._core is WORLD else checked(resolved(comm._core))

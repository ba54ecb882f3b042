"""What all MPI objects have in common.

A program holds *handles*. Copies of a handle refer to one *core*, the object itself, and are
equal; freeing a handle makes that one null and leaves its copies as they were.
"""

from __future__ import annotations

from copyreg import __newobj__  # type: ignore[attr-defined]
from typing import Any, Self, TypeVar

from dryrank.mpi import constants as c
from dryrank.mpi.errors import error

H = TypeVar("H", bound="Handle")
T = TypeVar("T")

# For each kind: the number of its null handle, and the error class of using that.
_KINDS = {
    "Comm": (0x04000000, c.ERR_COMM),
    "Datatype": (0x0C000000, c.ERR_TYPE),
    "Errhandler": (0x14000000, c.ERR_ERRHANDLER),
    "File": (0, c.ERR_FILE),
    "Group": (0x08000000, c.ERR_GROUP),
    "Info": (0x1C000000, c.ERR_INFO),
    "Message": (0x2C000000, c.ERR_REQUEST),
    "Op": (0x18000000, c.ERR_OP),
    "Request": (0x2C000000, c.ERR_REQUEST),
    "Session": (0x38000000, c.ERR_SESSION),
    "Win": (0x20000000, c.ERR_WIN),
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


def _own_numbers() -> _Numbers:
    from dryrank.mpi.state import current  # which holds handles

    return current().own(_Numbers)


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
            if not isinstance(original, Handle) or original._kind != self._kind:
                raise TypeError(f"expected {self._kind}, got {type(original).__name__}")
            self._core = original._core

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
            detail = f"this {self._kind} is null: it was freed, or never created"
            raise error(_KINDS[self._kind][1], detail)
        return self._core

    def _release(self) -> None:
        if self._constant is None:
            self._core = None

    def _is_named(self) -> bool:
        return (self._kind, id(self._core)) in _names

    def _dispose(self) -> None:
        self.Free()  # type: ignore[attr-defined]

    @classmethod
    def _wrap(cls, core: object) -> Any:
        """A handle of the MPI class that a program's subclass derives from."""
        for base in cls.__mro__:
            if base.__module__.startswith(("dryrank.", "mpi4py.MPI")):
                break
        return wrap(base, core)

    @property
    def handle(self) -> int:
        """The integer that stands for this object."""
        key = self._kind, id(self._core)
        if key in _predefined.by_core:
            return _predefined.by_core[key]
        numbers = _own_numbers()
        if key not in numbers.by_core:
            numbers.add(self._kind, self._core, _FIRST_NUMBER + len(numbers.cores))
        return numbers.by_core[key]

    @classmethod
    def fromhandle(cls, handle: int) -> Self:
        """Return the object that an integer stands for."""
        key = cls._kind, handle
        numbers = _predefined if key in _predefined.cores else _own_numbers()
        if key not in numbers.cores:
            raise error(_KINDS[cls._kind][1], f"no {cls._kind} of this rank has handle {handle}")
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
        _predefined.add(cls._kind, core, _KINDS[cls._kind][0] if number is None else number)
    return made


def constant(name: str) -> Any:
    """The predefined handle that has a name; pickles refer to them through this."""
    return CONSTANTS[name]


def expect(given: object, cls: type[T]) -> T:
    """Refuse an argument that is not of the MPI class that the call takes."""
    if not isinstance(given, cls):
        raise TypeError(f"expected {cls.__name__}, got {type(given).__name__}")
    return given

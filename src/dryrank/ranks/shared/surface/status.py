# cython: nonecheck=True
"""`MPI.Status`: what a finished receive or file access reports."""

from __future__ import annotations

from copyreg import __newobj__  # type: ignore[attr-defined]
from typing import Any, Self

from dryrank.mpi import constants as c
from dryrank.mpi.status import Status as CoreStatus
from dryrank.mpi.status import count_of, elements_of, set_elements
from dryrank.ranks.shared.surface.handle import Handle, construct_in_new, core_of, expect
from dryrank.ranks.shared.surface.predefined import BYTE


class Status(CoreStatus):
    """The source, tag and size of a message."""

    def __cinit__(self, status: Status | None = None) -> None:
        CoreStatus.__init__(self)
        if status is not None:
            self.words[:] = expect(status, Status).words

    def __init__(self, *args: object, **named: object) -> None:
        """It is whole already, and a subclass need not call this."""

    def __eq__(self, other: object, /) -> bool:
        if not isinstance(other, Status):
            return NotImplemented
        return self.words == other.words

    def __reduce__(self) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
        return __newobj__, (type(self),), self.__getstate__()

    def __getstate__(self) -> dict[str, int]:
        state = {}
        for name in ("source", "tag", "error", "count", "cancelled"):
            state[name] = getattr(self, name)
        return state

    def __setstate__(self, state: dict[str, int]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def Get_source(self) -> int:
        """Return the rank that sent the message."""
        return self._ints[2]

    def Set_source(self, source: int) -> None:
        """Set the rank that sent the message."""
        self.source = source

    def Get_tag(self) -> int:
        """Return the message's tag."""
        return self._ints[3]

    def Set_tag(self, tag: int) -> None:
        """Set the message's tag."""
        self.tag = tag

    def Get_error(self) -> int:
        """Return the operation's error code."""
        return self.words[4]

    def Set_error(self, error: int) -> None:
        """Set the operation's error code."""
        self.error = error

    def Get_count(self, datatype: Handle = BYTE) -> int:
        """Return how many whole datatypes arrived, or UNDEFINED if the last is partial."""
        return count_of(self, core_of(datatype, "Datatype"))

    def Get_elements(self, datatype: Handle) -> int:
        """Return how many basic elements arrived."""
        return elements_of(self, core_of(datatype, "Datatype"))

    def Set_elements(self, datatype: Handle, count: int) -> None:
        """Set the size to that of a number of basic elements."""
        set_elements(self, core_of(datatype, "Datatype"), count)

    def Is_cancelled(self) -> bool:
        """Tell whether the operation was cancelled."""
        return self.cancelled

    def Set_cancelled(self, flag: bool) -> None:
        """Mark the operation as cancelled or not."""
        self.cancelled = flag

    def tomemory(self) -> memoryview:
        """Return the status as writable C integers."""
        return memoryview(self.words)

    def py2f(self) -> list[int]:
        """Return the status as Fortran integers."""
        return self.words.tolist()

    @classmethod
    def f2py(cls, arg: list[int]) -> Self:
        """Make a status from Fortran integers."""
        status = cls.__new__(cls)
        for word in range(c.F_STATUS_SIZE):
            status.tomemory()[word] = arg[word]
        return status


construct_in_new(Status)

"""`MPI.Status`: what a finished receive or file access reports."""

from __future__ import annotations

from array import array
from copyreg import __newobj__  # type: ignore[attr-defined]
from typing import Any, Self

from dryrank.mpi import constants as c
from dryrank.mpi.datatypes.datatype import Datatype
from dryrank.mpi.datatypes.predefined import BYTE
from dryrank.mpi.errors import error
from dryrank.mpi.handle import construct_in_new, expect

__all__ = ["Status"]

# Programs may map a status as five C ints: the low 31 bits of the size in bytes; its other bits
# above a flag for "cancelled"; the source; the tag; the error.
_BLANK = array("i", [0, 0, c.ANY_SOURCE, c.ANY_TAG, c.SUCCESS])


class Status:
    """The source, tag and size of a message."""

    def __cinit__(self, status: Status | None = None) -> None:
        self._words: array[int] = (_BLANK if status is None else _words_of(status))[:]

    def __eq__(self, other: object, /) -> bool:
        if not isinstance(other, Status):
            return NotImplemented
        return self._words == _words_of(other)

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

    def _fill(self, source: int, tag: int, nbytes: int) -> None:
        """Describe a message that arrived."""
        self._words[0] = nbytes & 0x7FFFFFFF
        self._words[1] = nbytes >> 31 << 1
        self._words[2] = source
        self._words[3] = tag

    @property
    def source(self) -> int:
        """The rank that sent the message."""
        return self._words[2]

    @source.setter
    def source(self, source: int) -> None:
        self._words[2] = source

    @property
    def tag(self) -> int:
        """The message's tag."""
        return self._words[3]

    @tag.setter
    def tag(self, tag: int) -> None:
        self._words[3] = tag

    @property
    def error(self) -> int:
        """The operation's error code."""
        return self._words[4]

    @error.setter
    def error(self, code: int) -> None:
        self._words[4] = code

    @property
    def count(self) -> int:
        """The message's size in bytes."""
        return self._words[1] >> 1 << 31 | self._words[0]

    @count.setter
    def count(self, nbytes: int) -> None:
        if nbytes < 0:
            raise error(c.ERR_COUNT, f"a status cannot hold {nbytes} bytes")
        self._words[0] = nbytes & 0x7FFFFFFF
        self._words[1] = nbytes >> 31 << 1 | self._words[1] & 1

    @property
    def cancelled(self) -> bool:
        """Whether the operation was cancelled."""
        return bool(self._words[1] & 1)

    @cancelled.setter
    def cancelled(self, flag: bool) -> None:
        self._words[1] = self._words[1] & ~1 | bool(flag)

    def Get_source(self) -> int:
        """Return the rank that sent the message."""
        return self._words[2]

    def Set_source(self, source: int) -> None:
        """Set the rank that sent the message."""
        self.source = source

    def Get_tag(self) -> int:
        """Return the message's tag."""
        return self._words[3]

    def Set_tag(self, tag: int) -> None:
        """Set the message's tag."""
        self.tag = tag

    def Get_error(self) -> int:
        """Return the operation's error code."""
        return self.error

    def Set_error(self, error: int) -> None:
        """Set the operation's error code."""
        self.error = error

    def Get_count(self, datatype: Datatype = BYTE) -> int:
        """Return how many whole datatypes arrived, or UNDEFINED if the last is partial."""
        size = expect(datatype, Datatype).size
        if size == 0:
            return c.UNDEFINED if self.count else 0
        return c.UNDEFINED if self.count % size else self.count // size

    def Get_elements(self, datatype: Datatype) -> int:
        """Return how many basic elements arrived."""
        elements: int = expect(datatype, Datatype)._live().signature(1).elements_in(self.count)
        return elements

    def Set_elements(self, datatype: Datatype, count: int) -> None:
        """Set the size to that of a number of basic elements."""
        if count < 0:
            raise error(c.ERR_COUNT, f"a status cannot hold {count} elements")
        self.count = expect(datatype, Datatype)._live().signature(1).bytes_in(count)

    def Is_cancelled(self) -> bool:
        """Tell whether the operation was cancelled."""
        return self.cancelled

    def Set_cancelled(self, flag: bool) -> None:
        """Mark the operation as cancelled or not."""
        self.cancelled = flag

    def tomemory(self) -> memoryview:
        """Return the status as writable C integers."""
        return memoryview(self._words)

    def py2f(self) -> list[int]:
        """Return the status as Fortran integers."""
        return self._words.tolist()

    @classmethod
    def f2py(cls, arg: list[int]) -> Self:
        """Make a status from Fortran integers."""
        status = cls.__new__(cls)
        for word in range(c.F_STATUS_SIZE):
            status.tomemory()[word] = arg[word]
        return status


def _words_of(status: Status) -> array[int]:
    return array("i", expect(status, Status).py2f())


construct_in_new(Status)

"""What a finished receive or file access reports."""

from array import array

from dryrank.mpi import constants as c
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errors import error

# Five C ints, as in MPICH: the low 31 bits of the size in bytes; its other bits above a flag for
# "cancelled"; the source; the tag; the error.
_BLANK = array("i", [0, 0, c.ANY_SOURCE, c.ANY_TAG, c.SUCCESS])


def _word(index: int, doc: str) -> property:
    return property(
        lambda self: self.words[index],
        lambda self, value: self.words.__setitem__(index, value),
        doc=doc,
    )


class Status:
    def __init__(self) -> None:
        self.words = self._ints = _BLANK[:]  # compiled, the second name indexes in C

    source = _word(c.F_SOURCE, "The rank that sent the message.")
    tag = _word(c.F_TAG, "The message's tag.")
    error = _word(c.F_ERROR, "The operation's error code.")

    @property
    def count(self) -> int:
        """The message's size in bytes."""
        return self.words[1] >> 1 << 31 | self.words[0]

    @count.setter
    def count(self, nbytes: int) -> None:
        if nbytes < 0:
            raise error(c.ERR_COUNT, f"a status cannot hold {nbytes} bytes")
        self.words[0] = nbytes & 0x7FFFFFFF
        self.words[1] = nbytes >> 31 << 1 | self.words[1] & 1

    @property
    def cancelled(self) -> bool:
        """Whether the operation was cancelled."""
        return bool(self.words[1] & 1)

    @cancelled.setter
    def cancelled(self, flag: bool) -> None:
        self.words[1] = self.words[1] & ~1 | bool(flag)


def count_of(status: Status, typemap: TypeMap) -> int:
    """How many whole datatypes arrived, or UNDEFINED if the last is partial."""
    if typemap.size == 0:
        return c.UNDEFINED if status.count else 0
    return c.UNDEFINED if status.count % typemap.size else status.count // typemap.size


def elements_of(status: Status, typemap: TypeMap) -> int:
    return typemap.signature(1).elements_in(status.count)


def set_elements(status: Status, typemap: TypeMap, count: int) -> None:
    if count < 0:
        raise error(c.ERR_COUNT, f"a status cannot hold {count} elements")
    status.count = typemap.signature(1).bytes_in(count)


def set_status(status: Status | None, source: int, tag: int, nbytes: int, cancelled: bool) -> None:
    if isinstance(status, Status):
        status._ints[0] = nbytes & 0x7FFFFFFF
        status._ints[1] = nbytes >> 31 << 1 | cancelled
        status._ints[2] = source
        status._ints[3] = tag
    elif status is not None:
        raise TypeError(f"expected Status, got {type(status).__name__}")


def copy_status(origin: Status, status: Status | None) -> None:
    if status is not None:
        set_status(status, origin.words[2], origin.words[3], origin.count, origin.cancelled)
        status.words[4] = origin.words[4]


def empty_status(status: Status | None) -> None:
    """Fill in what MPI prescribes for a request that is null or not started."""
    if status is not None:
        copy_status(Status(), status)

"""The data that a call reads or writes: so many elements of a datatype, somewhere in memory."""

from __future__ import annotations

from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.buffers.memory import address_of, at_address, is_folded, surroundings
from dryrank.mpi.buffers.pin import Pin
from dryrank.mpi.datatypes.signature import Signature
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle

_WORTH_FOLDING = 4096  # less than this is quicker to copy than to look up
_FIRST_PAGE = 4096  # never mapped, so an absolute address below it is a mistake


class Buffer(Pin):
    """Made by `locate` or the parser, which check that every byte lies inside `memory`."""

    obj: Any  # what the program passed
    _memory: memoryview | None  # a pinned buffer makes it only if it is needed
    offset: int  # of the first element's origin in them
    count: int
    datatype: Any  # a handle that stays good if the program frees its own
    typemap: TypeMap
    nbytes: int
    dense: bool
    folded: bool  # its values are meaningless, so they are neither copied nor overwritten

    @property
    def memory(self) -> memoryview:
        """Flat bytes."""
        if self._memory is None:
            self._memory = memoryview(self.obj).cast("B")
        return self._memory

    def view(self) -> bytes | memoryview:
        """The packed data: the memory itself if it has no gaps, or else a copy."""
        if not self.dense:
            if self.folded:
                return self.memory[: self.nbytes]
            return self.typemap.layout(self.count).gather(self.memory, self.offset)
        if self.nbytes == len(self.memory):
            return self.memory
        start = self.offset + self.typemap.true_lb
        return self.memory[start : start + self.nbytes]

    def read(self) -> bytes | memoryview:
        """A copy of the packed data."""
        if self.pinned:
            return self.head(self.nbytes)
        data = self.view()
        return data.tobytes() if self.dense and not self.folded else data  # type: ignore[union-attr]

    def write(self, data: bytes | memoryview) -> None:
        """Unpack data, which may be shorter than the buffer but not longer."""
        length = len(data)
        if length > self.nbytes:
            detail = f"{length} bytes do not fit in a buffer of {self.nbytes}"
            raise error(c.ERR_TRUNCATE, detail, "truncation")
        if length == 0 or self.folded:
            return
        if self.pinned and type(data) is bytes:
            self.put(data)
            return
        if self.dense:
            start = self.offset + self.typemap.true_lb
            self.memory[start : start + length] = data
            return
        if length < self.nbytes:
            data = bytes(data) + self.read()[length:]
        self.typemap.layout(self.count).scatter(self.memory, self.offset, data)

    def copy_from(self, source: Buffer) -> None:
        """Take as much of another buffer's data as fits."""
        if self.pinned and source.pinned:
            self.copy(source, min(self.nbytes, source.nbytes))
        else:
            self.write(source.view()[: self.nbytes])

    def part(self, first: int, count: int) -> Buffer:
        """Some consecutive elements."""
        offset = self.offset + first * self.typemap.extent
        return _buffer(self.obj, self.memory, offset, count, self.datatype, self.typemap)

    def address(self) -> int:
        """The address of the first element's origin."""
        return address_of(self.memory) + self.offset

    def ranges(self) -> list[tuple[int, int]]:
        """The (start, stop) addresses of the data, in packing order, with neighbours joined."""
        if self.nbytes == 0:
            return []
        if self.dense:
            start = self.address() + self.typemap.true_lb
            return [(start, start + self.nbytes)]
        runs = self.typemap.layout(self.count).unrolled()
        starts = runs.starts + self.address()
        return list(zip(starts.tolist(), (starts + runs.lengths).tolist(), strict=True))

    def signature(self) -> Signature:
        """The basic types of the data."""
        return self.typemap.signature(self.count)


def _buffer(
    obj: Any, memory: memoryview, offset: int, count: int, datatype: Handle, typemap: TypeMap
) -> Buffer:
    made = Buffer.__new__(Buffer)
    made.obj, made._memory, made.offset = obj, memory, offset
    made.count, made.datatype, made.typemap = count, datatype, typemap
    made.nbytes = count * typemap.size
    made.dense = typemap.is_dense(count)
    made.folded = made.nbytes >= _WORTH_FOLDING and is_folded(memory) and made.nbytes <= len(memory)
    return made


def usable(datatype: Handle, count: int) -> TypeMap:
    """The type map of a datatype, if `count` of it can be communicated."""
    typemap: TypeMap = datatype._live()
    if not typemap.committed:
        raise error(c.ERR_TYPE, "the datatype is not committed: call its Commit() first")
    if count < 0:
        raise error(c.ERR_COUNT, f"a count cannot be {count}")
    return typemap


def locate(
    obj: Any, memory: memoryview | None, offset: int, count: int, datatype: Handle
) -> Buffer:
    """The elements at an offset in memory; with no memory, the offset is an address."""
    typemap = usable(datatype, count)
    if not typemap.predefined:
        datatype = datatype._wrap(typemap)
    if count == 0 or typemap.size == 0:
        return _buffer(
            obj, _NO_MEMORY if memory is None else memory, offset, count, datatype, typemap
        )
    low, high = offset + typemap.low(count), offset + typemap.high(count)
    if memory is None:
        if low < _FIRST_PAGE:
            detail = "with BOTTOM or no buffer, the datatype must hold absolute addresses"
            raise error(c.ERR_BUFFER, detail)
        return _buffer(obj, at_address(low, high - low), offset - low, count, datatype, typemap)
    if low < 0 or high > len(memory):
        given = len(memory)
        memory, shift = surroundings(obj, memory)
        if low + shift < 0 or high + shift > len(memory):
            detail = (
                f"{count} × {typemap.name or 'the datatype'} covers bytes {low} to {high} "
                f"of a buffer that has {given}"
            )
            raise error(c.ERR_BUFFER, detail)
        offset += shift
    return _buffer(obj, memory, offset, count, datatype, typemap)


_NO_MEMORY = at_address(0, 0)

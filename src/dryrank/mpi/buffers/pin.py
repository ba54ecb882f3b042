"""A hold on an object's contiguous bytes.

A compiled build uses `pin.pyx` in its place: Python can reach memory only through memoryviews,
and making them would take a third of a message's time.
"""

import ctypes
from collections.abc import Iterator
from itertools import product
from typing import Any

Loops = tuple[tuple[int, int], ...]  # each a count and a stride, outermost first

_Description = ctypes.c_size_t * 10  # a Py_buffer, which begins with the address
_describe = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, _Description, ctypes.c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
_release = ctypes.PYFUNCTYPE(None, _Description)(("PyBuffer_Release", ctypes.pythonapi))


class Pin:
    length = 0
    code = 0  # the struct module's letter for the elements, as a number; 0 if there is none
    pinned = False

    def pin(self, obj: Any, writable: bool) -> bool:
        """Take hold of the object's bytes, unless they are not in C order or not allowed."""
        try:
            view = memoryview(obj)
            self._bytes = view.cast("B")
        except (TypeError, ValueError, BufferError):
            return False
        self.length = view.nbytes
        self.code = ord(view.format) if len(view.format) == 1 else 0
        self.pinned = not (writable and view.readonly)
        return self.pinned

    def start(self) -> int:
        return address_of(self._bytes)

    def head(self, length: int) -> bytes:
        return self._bytes[:length].tobytes()

    def put(self, data: bytes) -> None:
        self._bytes[: len(data)] = data

    def copy(self, source: "Pin", length: int) -> None:
        self._bytes[:length] = source._bytes[:length]

    def move(self, offset: int, source: "Pin", start: int, length: int) -> None:
        self._bytes[offset : offset + length] = source._bytes[start : start + length]

    def gather(self, offset: int, runs: bytes, loops: Loops, length: int) -> bytes:
        """Pack the first `length` bytes of runs that count from an offset, as in a `Layout`."""
        return b"".join(self._runs(offset, runs, loops, length))

    def scatter(
        self, offset: int, runs: bytes, loops: Loops, source: "Pin", start: int, length: int
    ) -> None:
        """Unpack some bytes of another into such runs."""
        for run in self._runs(offset, runs, loops, length):
            run[:] = source._bytes[start : start + len(run)]
            start += len(run)

    def _runs(self, offset: int, runs: bytes, loops: Loops, left: int) -> Iterator[memoryview]:
        numbers = memoryview(runs).cast("q")
        pairs = list(zip(numbers[::2], numbers[1::2], strict=True))
        for steps in product(*([k * stride for k in range(count)] for count, stride in loops)):
            origin = offset + sum(steps)
            for start, length in pairs:
                if left <= 0:
                    return
                first, last = origin + start, origin + start + min(length, left)
                if first < 0 or last > self.length:
                    raise IndexError("a run lies outside its memory")
                yield self._bytes[first:last]
                left -= length


def pinned(memory: bytes | memoryview) -> Pin:
    """A hold on memory that is known to be flat. It is the caller who respects `readonly`."""
    made = Pin()
    made.pin(memory, False)
    return made


def address_of(view: object) -> int:
    """Where a flat view of bytes begins."""
    described = _Description()
    _describe(view, described, 0)
    address: int = described[0]
    _release(described)
    return address

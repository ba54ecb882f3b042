"""A hold on an object's contiguous bytes.

This is the one module with a twin, `pin.pyx`, which a compiled build uses in its place: Python
can reach memory only through memoryviews, and making them took a third of a message's time.
"""

from typing import Any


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

    def head(self, length: int) -> bytes:
        return self._bytes[:length].tobytes()

    def put(self, data: bytes) -> None:
        self._bytes[: len(data)] = data

    def copy(self, source: "Pin", length: int) -> None:
        self._bytes[:length] = source._bytes[:length]

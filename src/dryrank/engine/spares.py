# cython: boundscheck=False, wraparound=False
"""Objects that are kept for reuse."""

from typing import Any


class Spares:
    """A stack that never shrinks. A list that is nearly empty reallocates at every step."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self.count = 0

    def keep(self, item: object) -> None:
        if self.count == len(self.items):
            self.items.append(item)
        else:
            self.items[self.count] = item
        self.count += 1

    def take(self) -> Any:
        """There must be one. Its place keeps it until the next `keep`."""
        self.count -= 1
        return self.items[self.count]

# cython: boundscheck=False, wraparound=False
"""The sizes of one rank's blocks, in room that grows with its partners and not with the ranks."""

from __future__ import annotations

from array import array
from collections.abc import Iterator


class Sizes:
    """Bytes for each of `length` peers. Only a peer that has some has a row.

    >>> list(Sizes(4, [1, 3], [8, 16]))
    [0, 8, 0, 16]
    """

    def __init__(self, length: int, peers: list[int], values: list[int]) -> None:
        self.length = length
        self.rows = len(peers)
        self.peers = array("q", peers)  # ascending
        self.values = array("q", values)
        # Of all the rows, if they agree. Peers ask, and the values have left the cache by then.
        self.common = values[0] if values and values.count(values[0]) == self.rows else 0

    def row_of(self, peer: int) -> int:
        """Negative for a peer that has none."""
        if not 0 <= peer < self.length:
            raise IndexError(peer)
        if self.rows == self.length:
            return peer
        # With few peers left out, a row lies close before its peer's number.
        low, high = max(0, peer - self.length + self.rows), min(peer + 1, self.rows)
        while low < high:
            middle = (low + high) >> 1
            if self.peers[middle] == peer:
                return middle
            if self.peers[middle] < peer:
                low = middle + 1
            else:
                high = middle
        return -1

    def of(self, peer: int) -> int:
        row = self.row_of(peer)
        return 0 if row < 0 else self.common or self.values[row]

    def total(self) -> int:
        total = 0
        for row in range(self.rows):
            total += self.values[row]
        return total

    def equals(self, other: Sizes) -> bool:
        if self.length != other.length or self.rows != other.rows:
            return False
        for row in range(self.rows):
            if self.peers[row] != other.peers[row] or self.values[row] != other.values[row]:
                return False
        return True

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, peer: int) -> int:
        return self.of(peer)

    def __iter__(self) -> Iterator[int]:
        every = [0] * self.length
        for row in range(self.rows):
            every[self.peers[row]] = self.values[row]
        return iter(every)

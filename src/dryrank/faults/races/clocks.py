"""Vector clocks: what each thread of each rank is sure to come after."""

from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.int32]  # by strand; never changed once made, and zero beyond its end
NOTHING: Vector = np.zeros(0, np.int32)


class Stamp(NamedTuple):
    """A moment in the life of a strand."""

    strand: int
    time: int

    def within(self, vector: Vector) -> bool:
        return self.strand < len(vector) and vector.item(self.strand) >= self.time

    def added_to(self, vector: Vector) -> Vector:
        added = np.zeros(max(len(vector), self.strand + 1), np.int32)
        added[: len(vector)] = vector
        added[self.strand] = max(self.time, added[self.strand])
        return added


def join(one: Vector, other: Vector) -> Vector:
    if len(one) == len(other):
        return np.maximum(one, other)
    short, long = sorted((one, other), key=len)
    joined = long.copy()
    np.maximum(short, long[: len(short)], out=joined[: len(short)])
    return joined


Mark = tuple[Stamp, Vector]


def gathered(marks: Collection[Mark]) -> Vector:
    """All that these strands had behind them. Strands that last met together share one vector."""
    past = np.zeros(max((stamp.strand + 1 for stamp, _ in marks), default=0), np.int32)
    for stamp, _ in marks:
        past[stamp.strand] = max(past[stamp.strand], stamp.time)
    return reduce(join, {id(known): known for _, known in marks}.values(), past)


class Strand:
    """One thread of one rank."""

    def __init__(self, number: int, rank: int) -> None:
        self.rank = rank
        self.now = Stamp(number, 1)
        self.known = NOTHING
        self.last_release = 0

    def tick(self) -> None:
        self.now = Stamp(self.now.strand, self.now.time + 1)

    def release(self) -> Vector:
        """All that has happened so far, for another strand to `acquire`."""
        stamp, known = self.mark()
        return stamp.added_to(known)

    def mark(self) -> Mark:
        """Like `release`, but it copies nothing until the marks are `gathered`."""
        mark = self.now, self.known
        self.last_release = self.now.time
        self.tick()
        return mark

    def acquire(self, past: Vector) -> None:
        if len(past):
            self.known = join(self.known, past)

    def follows(self, stamp: Stamp) -> bool:
        return stamp.strand == self.now.strand or stamp.within(self.known)

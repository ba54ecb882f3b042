# cython: boundscheck=False, wraparound=False, cdivision=True
"""How often the recent bursts between two calls have been slow by each factor."""

from array import array
from math import log

STEP = 1.12  # from one class of factors to the next
CLASSES = 64
FEWEST_COUNTED = 1024


class Delays:
    def __init__(self, ranks: int) -> None:
        self.counts = array("d", bytes(8 * CLASSES))  # of those in each class or beyond
        self.bursts = 0.0
        self.most = max(4 * ranks, FEWEST_COUNTED)

    def add(self, factor: float) -> None:
        self.bursts += 1
        if factor >= STEP:
            for at in range(_class_of(factor) + 1):
                self.counts[at] += 1
        if self.bursts > self.most:
            self.bursts /= 2
            for at in range(CLASSES):
                self.counts[at] /= 2

    def count(self, factor: float) -> float:
        """That of the bursts which were about so slow, or slower."""
        return self.counts[_class_of(factor)]

    def share(self, factor: float) -> float:
        return self.count(factor) / max(self.bursts, 1.0)


def _class_of(factor: float) -> int:
    return min(max(int(log(factor) / log(STEP)) - 1, 0), CLASSES - 1)

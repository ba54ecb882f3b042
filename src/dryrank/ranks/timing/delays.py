# cython: boundscheck=False, wraparound=False, cdivision=True
"""How often the recent bursts between two calls have been slow by each factor."""

from array import array

STEP = 1.12  # from one class of factors to the next
CLASSES = 48
FEWEST_COUNTED = 1024


class Delays:
    def __init__(self, ranks: int) -> None:
        self.counts = array("d", bytes(8 * CLASSES))  # of those in each class or beyond
        self.bursts = 0.0
        self.most = max(4 * ranks, FEWEST_COUNTED)

    def add(self, factor: float) -> None:
        self.bursts += 1
        at = 0
        while factor >= STEP and at < CLASSES:
            self.counts[at] += 1
            at, factor = at + 1, factor / STEP
        if self.bursts > self.most:
            self.bursts /= 2
            for at in range(CLASSES):
                self.counts[at] /= 2

    def share(self, factor: float) -> float:
        """That of the bursts which were about so slow, or slower."""
        at = 0
        while factor >= STEP * STEP and at < CLASSES - 1:
            at, factor = at + 1, factor / STEP
        return self.counts[at] / max(self.bursts, 1.0)

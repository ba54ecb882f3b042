"""The arithmetic of ranks and blocks that schedules share."""

from itertools import accumulate

from dryrank.collectives.shape import Shape
from dryrank.engine.schedule import Algorithm


class Schedule(Algorithm):
    """An algorithm for one shape. `depth` is ⌈log p⌉."""

    def __init__(self, shape: Shape) -> None:
        Algorithm.__init__(self, shape.ranks)
        self.root = shape.root
        self.size = shape.size
        self.depth = (shape.ranks - 1).bit_length()
        self.offsets = None if shape.sizes is None else list(accumulate(shape.sizes, initial=0))

    def relative(self, rank: int) -> int:
        """The rank's number when the root is 0."""
        return (rank - self.root) % self.ranks

    def absolute(self, position: int) -> int:
        return (position + self.root) % self.ranks

    def span(self, first: int, count: int) -> int:
        """The bytes in the blocks of `count` ranks from `first` on, wrapping after the last."""
        if self.offsets is None:
            return count * self.size
        end = first + count
        if end <= self.ranks:
            return self.offsets[end] - self.offsets[first]
        return self.offsets[self.ranks] - self.offsets[first] + self.offsets[end - self.ranks]

"""When something recurred, and how long a steady turn of it takes."""

from array import array
from bisect import bisect_left
from itertools import pairwise
from statistics import median
from typing import NamedTuple

DETAIL = 256  # marks are this many to the turns so far, so their number grows by the logarithm
SETTLING = 0.25  # of the turns: the first are left out, as caches fill and code is compiled
NOTABLE = 0.01  # of the whole time: what one slow turn must add to upset the mean
LEAST_WINDOW = 0.3  # of the turns


class Pace(NamedTuple):
    time: float  # of a turn
    setup: float  # all that the turns so far do not account for
    drift: float  # by what share the later turns are slower than the earlier


class Turns:
    """Marks of how many turns were done, and the clock then."""

    def __init__(self) -> None:
        self.done = array("q")
        self.clocks = array("d")

    def mark(self, done: int, clock: float) -> None:
        """The latest mark is kept only until the next, unless it is far from the one before."""
        if len(self.done) > 1 and self.done[-1] - self.done[-2] <= self.done[-2] // DETAIL:
            self.done[-1], self.clocks[-1] = done, clock
        else:
            self.clocks.append(clock)  # first, in case Ctrl-C comes between the two
            self.done.append(done)

    @property
    def count(self) -> int:
        """The turns that have begun."""
        return self.done[-1] + 1 if self.done else 0

    @property
    def span(self) -> float:
        return self.clocks[-1] - self.clocks[0]

    def goes_on_at(self, clock: float) -> bool:
        """Whether the pause since the last mark is like those before."""
        longest = max(later - earlier for earlier, later in pairwise(self.clocks))
        return clock - self.clocks[-1] <= max(2 * longest, SETTLING * self.span)

    def pace(self) -> Pace:
        """It needs three marks."""
        marks = self._window()
        first, middle, last = marks[0], marks[len(marks) // 2], marks[-1]
        time = self._mean(first, last)
        earlier = self._mean(first, middle) if middle < last else 0.0
        drift = self._mean(middle, last) / earlier - 1 if earlier else 0.0
        setup = self.clocks[last] - self.done[last] * time
        return Pace(time, setup if setup > 1e-12 * self.clocks[last] else 0.0, drift)  # or rounding

    def _mean(self, first: int, last: int) -> float:
        return (self.clocks[last] - self.clocks[first]) / (self.done[last] - self.done[first])

    def _window(self) -> list[int]:
        """Marks between which the turns are typical: whole periods, if some turns are slow."""
        last = len(self.done) - 1
        settled = bisect_left(self.done, self.done[0] + SETTLING * (self.done[-1] - self.done[0]))
        settled = min(settled, last - 1)
        slow = self._after_slow_turns()
        for marks in ([mark for mark in slow if mark >= settled], slow):
            if marks and self.done[marks[-1]] - self.done[marks[0]] >= LEAST_WINDOW * self.count:
                return marks
        middle = bisect_left(self.done, (self.done[settled] + self.done[last]) / 2)
        return [settled, middle, last]

    def _after_slow_turns(self) -> list[int]:
        """The very slowest may be the first of its kind, so the second sets the standard."""
        marks = range(2, len(self.done))
        usual = median(self._mean(mark - 1, mark) for mark in marks)
        excess = {
            mark: (self._mean(mark - 1, mark) - usual) * (self.done[mark] - self.done[mark - 1])
            for mark in marks
        }
        second = sorted([0.0, *excess.values()])[-2]
        if second <= NOTABLE * (self.clocks[-1] - self.clocks[1]):
            return []
        return [mark for mark in marks if excess[mark] > second / 2]

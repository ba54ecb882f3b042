# cython: cdivision=True, cpow=True
"""Take this computer's slow spells out of the bursts between two calls.

The pace says when there is one. How much it slows this code is seen in the bursts themselves, since
it halves the interpreter's speed and hardly touches a chain of multiplications.
"""

from math import inf

from dryrank.ranks.timing import pace as paces
from dryrank.ranks.timing.pool import Pool

SPELL = paces.SPELL
WATCHED = 64  # bursts at the start of a spell. Later the work itself may have changed.
SENSITIVITY = 1.25  # no code is slowed by more than this times the pace's own factor


class Spells:
    def __init__(self) -> None:
        self.first = self.fastest = inf  # paces
        self.slowdowns: Pool | None = None
        self.length = 0  # of the spell under way, in bursts
        self.slowdown = 1.0  # by it

    def has_ended(self, pace: float) -> bool:
        """Whether all bursts so far turn out to have been in one."""
        self.fastest = min(self.fastest, pace)
        if pace * SPELL >= self.first:
            return False
        self.first, self.slowdowns = pace, None
        return True

    def taken_out(self, pool: Pool, seconds: float, tally: float, pace: float) -> float:
        if pace <= SPELL * self.fastest:
            self.length, self.slowdown, pool.before_spell = 0, 1.0, pool.low
            return seconds
        self.length += 1
        if self.length <= WATCHED and pool.before_spell:
            if self.slowdowns is None:
                self.slowdowns = Pool(WATCHED)
            self.slowdowns.add(seconds / tally / pool.before_spell, seconds)
        if self.slowdowns is None:
            return seconds
        self.slowdown = min(max(self.slowdowns.low, 1.0), SENSITIVITY * pace / self.fastest)
        # Not every burst in it is slowed.
        return max(seconds / self.slowdown, min(seconds, pool.low * tally))

"""How fast this computer runs. It has slow spells, as when the core's other thread is at work.

This module is not compiled, since the interpreter is what a spell slows most.
"""

from math import inf
from time import perf_counter  # bound now, because during a run the module's clocks are virtual

STEPS = bytes(range(48))  # small numbers, so that nothing is allocated
TRIALS = 3
WARM_UP = 16  # trials, after which the interpreter has specialized the code
SPELL = 1.3  # times the fastest pace


class Pace:
    def __init__(self) -> None:
        self.fastest = self.before_spell = inf
        self.total = self.weight = 0.0
        for _ in range(WARM_UP):
            _fixed_work()

    def look(self, computed: float) -> float:
        """The seconds that a fixed piece of work takes now, after so many seconds of bursts."""
        seconds = _fixed_work()
        if not self.fastest <= seconds <= 1.1 * self.fastest:
            for _ in range(TRIALS - 1):
                seconds = min(seconds, _fixed_work())
            self.fastest = min(self.fastest, seconds)
        if seconds <= SPELL * self.fastest:
            self.before_spell = seconds
        self.total += computed * self.before_spell
        self.weight += computed
        return seconds

    def seconds(self) -> float:
        """The pace at which the run was charged, which leaves out the spells that it could tell."""
        return self.total / self.weight if self.weight else 0.0


def _fixed_work() -> float:
    began, mixed = perf_counter(), 0
    for step in STEPS:
        mixed ^= step
    return perf_counter() - began

# cython: boundscheck=False, wraparound=False, cdivision=True
"""The measurements of bursts that did the same work, as seconds for each unit of their tally."""

from array import array

FEWEST_KEPT, MOST_KEPT = 64, 256
YOUNG = 8  # so few samples are summed up after each one
WORTH_A_LOOK = 4e-6  # seconds of new samples for each kept, lest sorting cost more than the bursts


class Pool:
    def __init__(self, ranks: int) -> None:
        """Many ranks give noise many chances to bunch, so more of their samples count as recent."""
        self.kept = min(max(ranks, FEWEST_KEPT), MOST_KEPT)
        self.count = 0
        self.recent = array("d", bytes(8 * self.kept))
        self.overall = array("d", bytes(8 * FEWEST_KEPT))  # evenly spaced over the run
        self.stride = 1
        self.unseen = 0.0
        self.seen = 0
        self.usual = 0.0  # the lower quartile over the run
        self.least = self.low = self.median = self.upper = self.high = 0.0  # of the recent ones
        self.before_spell = 0.0  # `low`, when the computer was last at its full speed

    def add(self, rate: float, seconds: float) -> None:
        self.recent[self.count % self.kept] = rate
        if self.count == self.stride * FEWEST_KEPT:
            for at in range(FEWEST_KEPT // 2):
                self.overall[at] = self.overall[2 * at]
            self.stride *= 2
        if not self.count % self.stride:
            self.overall[self.count // self.stride] = rate
        self.count += 1
        self.unseen += seconds
        is_due = self.count <= YOUNG or self.count == 2 * self.seen
        if is_due or self.unseen > WORTH_A_LOOK * self.kept:
            self._sum_up()

    def _sum_up(self) -> None:
        self.seen, self.unseen = self.count, 0.0
        rates = sorted(self.overall[: (self.count - 1) // self.stride + 1])
        self.usual = rates[(len(rates) - 1) // 4]
        rates = sorted(self.recent[: min(self.count, self.kept)])
        last = len(rates) - 1
        self.least, self.low, self.median = rates[last // 10], rates[last // 4], rates[last // 2]
        # With few samples these stay below the second largest, so that two spikes are no crowd.
        self.upper = rates[max(0, min(last * 3 // 4, last - 2))]
        self.high = rates[max(0, min(last * 9 // 10, last - 2))]

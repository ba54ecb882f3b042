"""What the meters of both kinds of rank share: they charge steady times."""

from dryrank.engine.meter import Meter
from dryrank.engine.task import Task
from dryrank.ranks.timing import counters
from dryrank.ranks.timing.node import Node
from dryrank.ranks.timing.pace import Pace
from dryrank.ranks.timing.steady import Steady

CHILL = 2e-4  # seconds of other work, which push a burst's code out of the cache
PACED = 1e-4  # seconds of bursts between two looks at the pace


class SteadyMeter(Meter):
    """`scale` multiplies what it measures."""

    def __init__(self, ranks: int, scale: float) -> None:
        self.steady = Steady(ranks)
        self.node: Node | None = None  # for programs
        self.scale = scale
        self.pace = Pace()
        self.unpaced = PACED
        self.charged_at = 0.0
        self.latest = 0.0  # seconds, as they were measured
        self.disturbed = False  # set when something of ours has struck the burst under way

    def charge(
        self, task: Task, site: int, seconds: float, objects: float, elements: float
    ) -> float:
        """The seconds to charge a task for a burst that has ended at a site."""
        where, task.site = task.site ^ site >> 1, site
        now = counters.now()
        if now - self.charged_at - seconds > CHILL:
            self.steady.chills += 1
        self.latest, self.charged_at = seconds, now
        self.unpaced += seconds
        if self.unpaced > PACED:
            self.steady.pace, self.unpaced = self.pace.look(self.unpaced), 0.0
        if self.disturbed:
            self.disturbed = False
            seconds, objects = self.steady.undisturbed(where, seconds, objects, elements)
        rank, alone = task.owner.rank, task.clock <= task.owner.computing
        return self.scale * self.steady.charge(rank, where, seconds, objects, elements, alone)

    def spread(self, time: float, waiting: float) -> float:
        return self.steady.spread(time / self.scale, waiting / self.scale)

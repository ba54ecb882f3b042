"""The textbook's LogP (Culler et al., 1993): LogGP with a network of finite capacity."""

from collections import Counter, OrderedDict, defaultdict, deque
from math import ceil, inf

from dryrank.engine.chooser import Chooser
from dryrank.engine.events import Event, EventQueue
from dryrank.engine.loggp import Job, LogGPNetwork
from dryrank.engine.observer import Observer
from dryrank.machine.platform import Platform


class Injection(Event):
    def __init__(self, network: "LogPNetwork", job: Job) -> None:
        self.network = network
        self.job = job

    def fire(self) -> None:
        self.network.offer(self.job)


class LogPNetwork(LogGPNetwork):
    """At most ⌈L/g⌉ messages are in flight from or to a processor; a sender past that stalls.

    A message is in flight until its receiver starts on it. A stalled sender still takes its own
    arrivals in, or else two that send to each other would wait for ever.
    """

    def __init__(
        self,
        platform: Platform,
        queue: EventQueue,
        observer: Observer | None,
        chooser: Chooser | None,
    ) -> None:
        super().__init__(platform, queue, observer, chooser)
        self.capacity = max(1, ceil(round(self.L / self.g, 9))) if self.g else inf
        self.outbound: Counter[int] = Counter()
        self.inbound: Counter[int] = Counter()
        self.stalled: defaultdict[int, deque[Job]] = defaultdict(deque)  # by sender
        # The stalled senders, by the target that is full.
        self.wanting: defaultdict[int, OrderedDict[int, None]] = defaultdict(OrderedDict)

    def inject(self, job: Job, time: float) -> None:
        self.queue.schedule(Injection(self, job), time)

    def offer(self, job: Job) -> None:
        self.stalled[job.owner.rank].append(job)
        self._release(job.owner.rank)

    def handle(self, job: Job, now: float) -> None:
        assert job.message is not None
        source, target = job.message.owner.rank, job.owner.rank
        super().handle(job, now)
        self.outbound[source] -= 1
        self.inbound[target] -= 1
        wanting = self.wanting[target]
        while wanting and self.inbound[target] < self.capacity:
            self._release(wanting.popitem(last=False)[0])
        self._release(source)

    def _release(self, source: int) -> None:
        """Let the sender's messages in, in order, for as long as there is room."""
        jobs, now = self.stalled[source], self.queue.now
        while jobs and self.outbound[source] < self.capacity:
            job = jobs[0]
            assert job.message is not None
            target = job.message.target.rank
            if self.inbound[target] >= self.capacity:
                self.wanting[target][source] = None
                return
            jobs.popleft()
            self.outbound[source] += 1
            self.inbound[target] += 1
            self.hold(job.owner, job.gate, max(now, job.gate.cpu.free))
            super().inject(job, now)

# cython: boundscheck=False, wraparound=False, cdivision=True
"""LogGP as LogGOPSim defines it (Hoefler, Schneider and Lumsdaine, 2010).

Work, sends and arrivals all queue for a processor, and the last two for a network card as well.
Ties go to the job that was queued first, so here an actor never runs ahead of its own jobs.
"""

from heapq import heappop, heappush

from dryrank.engine.actors import Actor, Operation, Process
from dryrank.engine.chooser import Chooser
from dryrank.engine.events import EventQueue
from dryrank.engine.mailbox import post
from dryrank.engine.messages import CLAIM, DIRECT, TAKE, Message, Receive
from dryrank.engine.network import Network
from dryrank.engine.observer import Observer
from dryrank.engine.spares import Spares
from dryrank.machine.platform import Platform

WORK = 0
SEND = 1
POST = 2
ARRIVE = 3

WHOLE = 2.0**52  # a float this large has no fraction, so adding it rounds
HARDWARE = -1  # the number of the processor that serves one-sided targets


def snapped(time: float) -> float:
    """To the picosecond, so that times which tie in exact arithmetic tie here too."""
    return (time * 1e12 + WHOLE - WHOLE) / 1e12


class Resource:
    """A processor, or one direction of a network card."""

    def __init__(self) -> None:
        self.free = 0.0


class Gate:
    """The jobs that need the same resources. One waits in the event queue; the rest wait here."""

    def __init__(self, cpu: Resource, nic: Resource) -> None:
        self.cpu = cpu
        self.nic = nic
        self.first = 0  # the ticket of the job in the event queue
        self.parked: list[tuple[int, Job]] | None = None

    def opens(self) -> float:
        return max(self.cpu.free, self.nic.free)


class Station:
    """One processor of a process, with one of its network cards."""

    def __init__(self, cpu: Resource, sending: Resource, receiving: Resource) -> None:
        self.work = Gate(cpu, cpu)
        self.send = Gate(cpu, sending)
        self.arrive = Gate(cpu, receiving)


class Job(Operation):
    """Complete once it has its resources: `begun` is then, and `time` when it frees the CPU."""

    network: "LogGPNetwork"
    kind: int
    ticket: int
    gate: Gate
    seconds: float
    message: Message | None
    receive: Receive | None

    def fire(self) -> None:
        self.network.attempt(self)
        if self.done and self.network.observer is None:
            self.message = self.receive = None
            self.network.spare_jobs.keep(self)


class LogGPNetwork(Network):
    def __init__(
        self,
        platform: Platform,
        queue: EventQueue,
        observer: Observer | None,
        chooser: Chooser | None,
    ) -> None:
        Network.__init__(self, platform, queue, observer, chooser)
        costs = platform.loggp
        assert costs is not None
        self.L, self.o, self.g, self.G, self.O = costs.L, costs.o, costs.g, costs.G, costs.O
        queue.wakes_at_once = True
        self.spare_jobs = Spares()
        self.usual: list[Station] = []  # processor 0 and card 0, by rank
        self.others: dict[tuple[int, int], Station] = {}
        self.resources: dict[tuple[str, int, int], Resource] = {}

    def latency(self, message: Message) -> float:
        return self.L

    def occupy(self, actor: Actor, seconds: float) -> Operation | None:
        job = self._enqueue(
            WORK, actor.owner, self.station(actor.owner, actor.unit).work, actor.clock
        )
        job.seconds = seconds
        return job

    def send(self, actor: Actor, message: Message) -> Operation | None:
        self.admit(actor, message)
        message.unit = actor.unit
        job = self._enqueue(
            SEND, actor.owner, self.station(actor.owner, actor.unit).send, actor.clock
        )
        job.message = message
        return job

    def reply(self, message: Message, time: float) -> None:
        self._count(message, time)
        if self.observer is not None:
            self.observer.replying(message)
        message.unit = HARDWARE
        self._enqueue(
            SEND, message.owner, self.station(message.owner, HARDWARE).send, time
        ).message = message

    def receive(self, actor: Actor, receive: Receive, time: float) -> Operation | None:
        receive.posted = time
        if self.observer is not None:
            self.observer.receiving(actor, receive)
        job = self._enqueue(POST, actor.owner, self.station(actor.owner, actor.unit).work, time)
        job.receive = receive
        return job

    def match(self, message: Message, receive: Receive) -> None:
        receive.message = message
        receive.begun = message.begun
        if self.observer is not None:
            self.observer.matched(message, receive)
        now = max(self.queue.now, receive.posted)
        if receive.kind == TAKE:
            receive.accept(message)
            if not message.eager:
                gate = self.station(message.owner, message.unit).send
                gate.nic.free = max(gate.nic.free, now)
                self.hold(message.owner, gate, max(gate.cpu.free, now))
                message.begun = max(message.begun, receive.posted)
                message.complete(now)
        # A matched probe takes only the envelope, so that with its receive it costs what one does.
        receive.complete(now if receive.kind == CLAIM else max(now, message.arrival))

    def attempt(self, job: Job) -> None:
        """Carry the job out if its resources are free, or else let it keep its place."""
        now, gate = self.queue.now, job.gate
        if job.kind == POST:
            assert job.receive is not None
            job.begun = job.receive.posted = now
            job.complete(now)
            post(job.receive)
            return
        if gate.opens() > now:
            if 0 < gate.first < job.ticket:
                gate.parked = gate.parked or []
                heappush(gate.parked, (job.ticket, job))
            else:
                self._retry(job)
            return
        job.begun = now
        was_first = gate.first == job.ticket
        if job.kind == WORK:
            job.complete(self.hold(job.owner, gate, snapped(now + job.seconds)))
        elif job.kind == SEND:
            self._transmit(job, now)
        else:
            self.handle(job, now)
            job.done = True
        if was_first:
            gate.first = 0
            if gate.parked:
                self._retry(heappop(gate.parked)[1])

    def inject(self, job: Job, time: float) -> None:
        """The sender's overhead ends at `time`: let the message into the network."""
        message = job.message
        assert message is not None
        unit = HARDWARE if message.mode == DIRECT else message.unit
        gate = self.station(message.target, unit).arrive
        arrival = snapped(time + self.latency(message))
        self._enqueue_at(ARRIVE, message.target, gate, arrival).message = message
        time = max(time, job.gate.cpu.free)
        job.complete(time)
        if message.eager:
            message.complete(time)

    def handle(self, job: Job, now: float) -> None:
        """Take a message in, whether or not a receive is posted."""
        message = job.message
        assert message is not None
        extra = max(message.size - 1, 0)
        job.gate.nic.free = snapped(now + self.g + extra * self.G)
        message.arrival = snapped(now + self.o + extra * max(self.O, self.G))
        if message.mode == DIRECT:
            job.gate.cpu.free = message.arrival
            message.arrived(message.arrival)
        else:
            self.hold(job.owner, job.gate, message.arrival)
            message.arrived(message.arrival)
            self.announce(message)

    def hold(self, process: Process, gate: Gate, until: float) -> float:
        gate.cpu.free = until
        process.finish = max(process.finish, until)
        return until

    def station(self, process: Process, unit: int) -> Station:
        rank = process.rank
        while len(self.usual) <= rank:
            self.usual.append(Station(Resource(), Resource(), Resource()))
        if unit == 0:
            return self.usual[rank]
        if (rank, unit) not in self.others:
            cpu, nic = unit & 0xFFFF, max(unit, 0) >> 16
            usual = self.usual[rank]
            self.others[rank, unit] = Station(
                self._resource("cpu", rank, cpu, usual.work.cpu),
                self._resource("send", rank, nic, usual.send.nic),
                self._resource("arrive", rank, nic, usual.arrive.nic),
            )
        return self.others[rank, unit]

    def _resource(self, kind: str, rank: int, number: int, usual: Resource) -> Resource:
        return self.resources.setdefault((kind, rank, number), Resource()) if number else usual

    def _transmit(self, job: Job, now: float) -> None:
        assert job.message is not None
        extra = max(job.message.size - 1, 0)
        job.gate.nic.free = snapped(now + self.g + extra * self.G)
        until = snapped(now + self.o + extra * self.O)
        if job.message.unit == HARDWARE:
            job.gate.cpu.free = until
        else:
            self.hold(job.owner, job.gate, until)
        self.inject(job, snapped(now + self.o))

    def _retry(self, job: Job) -> None:
        job.gate.first = job.ticket
        self.queue.schedule_in_turn(job, job.gate.opens(), job.ticket)

    def _enqueue(self, kind: int, process: Process, gate: Gate, ready: float) -> Job:
        return self._enqueue_at(kind, process, gate, max(gate.opens(), ready))

    def _enqueue_at(self, kind: int, process: Process, gate: Gate, time: float) -> Job:
        job: Job = self.spare_jobs.take() if self.spare_jobs.count else Job.__new__(Job)
        job.reset(process)
        job.network = self
        job.kind = kind
        job.gate = gate
        job.ticket = self.queue.take_ticket()
        self.queue.schedule_in_turn(job, time, job.ticket)
        return job

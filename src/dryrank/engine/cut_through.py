# cython: boundscheck=False, wraparound=False, cdivision=True
"""Cut-through switching: a message is on its whole route at once."""

from array import array
from collections import Counter, deque

from dryrank.engine.cache import fetch
from dryrank.engine.chooser import Chooser
from dryrank.engine.events import Event, EventQueue
from dryrank.engine.links import Links
from dryrank.engine.messages import Message
from dryrank.engine.network import Network
from dryrank.engine.observer import Observer
from dryrank.engine.spares import Spares
from dryrank.engine.wiring import EJECTION, INJECTION, MEMORY, Wiring
from dryrank.machine.platform import Platform

NONE = 0  # no link, and no share of one
LONGEST_TABLE = 1 << 22  # a complete graph has more channels than a table should hold
FIRST_WINDOW = 128 * 1024  # bytes that TCP sends before late acknowledgements tell
PAIR_BASE = 1 << 30  # above any rank


def _pair(message: Message) -> int:
    return message.owner.rank * PAIR_BASE + message.target.rank


class Flow(Event):
    """A message's bytes on their links. It fires whenever it may be done on all of them."""

    def prepare(self, network: "CutThrough", message: Message) -> None:
        self.network = network
        self.message = message
        self.shares = NONE
        self.work = 0.0  # seconds on an idle link of the machine's own rate
        self.earliest = 0.0  # when the library has handled it, however fast the links are
        self.delay = 0.0  # of the last byte, on top of the message's latency
        self.is_counted = False  # among those that leave and enter its nodes

    def fire(self) -> None:
        self.shares = self.network.links.settle(self.shares, self)
        if self.shares == NONE:
            self.finish()

    def fires_anywhere(self) -> bool:
        return True

    def warm(self) -> bool:
        message = self.message
        if message.receive is not None and not message.hidden:
            fetch(message.receive)
            fetch(message.receive.waiter)
        return False

    def finish(self) -> None:
        """Every link has served the flow."""
        network, message = self.network, self.message
        if self.is_counted:
            network.leaving[message.owner.node] -= 1
            network.entering[message.target.node] -= 1
        network.clear(message)
        network.moved(message, max(network.queue.now, self.earliest) + message.latency + self.delay)
        self.message = None  # type: ignore[assignment]
        network.spare_flows.keep(self)


class CutThrough(Network):
    """ts + l·th + m·tw alone; each link and port is shared among the messages on it."""

    def __init__(
        self,
        platform: Platform,
        queue: EventQueue,
        observer: Observer | None,
        chooser: Chooser | None,
    ) -> None:
        Network.__init__(self, platform, queue, observer, chooser)
        self.topology = platform.topology
        self.th = platform.th
        self.tw = platform.tw
        self.flight = platform.latency
        self.message_gap = platform.message_gap
        self.acknowledgements = platform.acknowledgements
        self.pacing_loss = platform.pacing_loss
        self.leaving: Counter[int] = Counter()  # flows by node, if that loss needs them
        self.entering: Counter[int] = Counter()
        # By pair of ranks with a message on its way out: those that wait behind it, if any.
        self.lines: dict[int, deque[Message] | None] | None = {} if platform.in_order else None
        self.local_latency = platform.local_latency
        self.memory_tw = platform.memory_tw
        self.regimes = len(platform.regimes)
        self.regime_sizes = array("q", [regime.size for regime in platform.regimes])
        self.extra_latencies = array("d", [regime.extra_latency for regime in platform.regimes])
        self.efficiencies = array("d", [regime.efficiency for regime in platform.regimes])
        self.local_regimes = len(platform.local_efficiency)
        self.local_sizes = array("q", [size for size, _ in platform.local_efficiency])
        self.local_efficiencies = array("d", [each for _, each in platform.local_efficiency])
        self.route = array("q", bytes(8 * (self.topology.longest_route + 1)))
        self.routed_from = self.routed_to = self.hops = -1
        self.links = Links(queue)
        self.spare_flows = Spares()
        self.wiring = Wiring(platform, self.links)
        self.equal_hops = self.wiring.equal_hops
        self.ranks = platform.ranks
        self.first_channel = self.wiring.first_channel
        self.injection = self.wiring.first_node + INJECTION
        self.ejection = self.wiring.first_node + EJECTION
        self.memory = self.wiring.first_node + MEMORY
        self.tabled = min(self.first_channel + self.topology.channels, LONGEST_TABLE)
        self.table = array("i", [NONE]) * self.tabled  # what `wiring.link` has said

    def latency(self, message: Message) -> float:
        source, target = message.owner.node, message.target.node
        if source == target:
            return 0.0 if message.owner is message.target else self.local_latency
        if not self.th:
            return self.flight
        hops = self._find_route(source, target)
        if self.equal_hops:
            return self.flight + self.th * hops
        length = 0.0
        for hop in range(hops):
            length += self.topology.length(self.route[hop])
        return self.flight + self.th * length

    def move(self, message: Message) -> None:
        if message.owner.node == message.target.node:
            self._copy(message)
        elif self.lines is None or self._is_first(self.lines, message):
            self.cross(message)

    def clear(self, message: Message) -> None:
        """The message is out of its sender's way, so the next to the same rank may start."""
        if self.lines is not None and message.owner.node != message.target.node:
            pair = _pair(message)
            line = self.lines[pair]
            if line:
                self.cross(line.popleft())
            else:
                del self.lines[pair]

    def cross(self, message: Message) -> None:
        """Move a message between two nodes."""
        flow = self._new_flow(message)
        self.weigh(flow)
        least, work = 0.0, flow.work
        if self.pacing_loss:
            flow.work *= 1 + self.pacing_loss * self._count_in(flow)
        if flow.work or self.message_gap:
            least = max(self.inject(flow), self.eject(flow))
        flow.work = work
        if flow.work:
            for hop in range(self._find_route(message.owner.node, message.target.node)):
                least = max(least, self.enter(flow, self.route[hop]))
            if self.acknowledgements:
                self._acknowledge(message, flow.work * self.acknowledgements)
        # With no contention this is the only event, and the links are tidied when next used.
        self.queue.schedule(flow, self.queue.now + least)

    def wire_size(self, message: Message) -> int:
        return message.size

    def weigh(self, flow: Flow) -> None:
        """Set what a flow that starts now costs, by the regime of its size."""
        flow.work = self.wire_size(flow.message) * self.tw
        flow.delay = least = 0.0
        regime = self.regimes - 1
        while regime >= 0 and self.regime_sizes[regime] > flow.message.size:
            regime -= 1
        if regime >= 0:
            flow.delay = self.extra_latencies[regime]
            efficiency = self.efficiencies[regime]
            if efficiency < 1:
                least = flow.work / efficiency  # which leaves the rest of the link to others
            else:
                flow.work /= efficiency
        # A lone message's time on the ports is part of the latency, as a benchmark measures it.
        flow.delay -= min(self.flight, max(0.0, self.message_gap - max(least, flow.work)))
        flow.work *= flow.message.scale
        flow.delay *= flow.message.scale
        flow.earliest = self.queue.now + least * flow.message.scale

    def inject(self, flow: Flow) -> float:
        """Put the flow on its sender's port. Like the next two, return its time if alone."""
        number = self.injection + 3 * flow.message.owner.node
        return self._join(flow, number, max(flow.work, self.message_gap * flow.message.scale))

    def eject(self, flow: Flow) -> float:
        number = self.ejection + 3 * flow.message.target.node
        return self._join(flow, number, max(flow.work, self.message_gap * flow.message.scale))

    def enter(self, flow: Flow, channel: int) -> float:
        return self._join(flow, self.first_channel + channel, flow.work)

    def links_between(self, source: int, target: int) -> list[int]:
        """The ports and links of a route."""
        links = [self._link(self.injection + 3 * source), self._link(self.ejection + 3 * target)]
        for hop in range(self._find_route(source, target)):
            links.append(self._link(self.first_channel + self.route[hop]))
        return links

    def channel_loads(self) -> dict[int, int]:
        return self.wiring.channel_loads()

    def _is_first(self, lines: "dict[int, deque[Message] | None]", message: Message) -> bool:
        """Whether the message may start now. If not, it joins its line."""
        pair = _pair(message)
        if pair not in lines:
            lines[pair] = None
            return True
        line = lines[pair]
        if line is None:
            line = lines[pair] = deque()
        line.append(message)
        return False

    def _count_in(self, flow: Flow) -> float:
        """Return the share of its bytes whose pace other flows upset."""
        source, target = flow.message.owner.node, flow.message.target.node
        flow.is_counted = True
        self.leaving[source] += 1
        self.entering[target] += 1
        if self.leaving[source] > 1 and self.entering[target] > 1:
            return 1.0
        if flow.message.size > FIRST_WINDOW and self.entering[source] and self.leaving[target]:
            return 1.0 - float(FIRST_WINDOW) / flow.message.size  # its acknowledgements queue
        return 0.0

    def _acknowledge(self, message: Message, work: float) -> None:
        """Load the way back. Nobody waits for this, but it slows what goes that way."""
        for link in self.links_between(message.target.node, message.owner.node):
            self.links.load(link, work)

    def _copy(self, message: Message) -> None:
        """Inside a node the receiver copies the bytes, through memory that the node shares."""
        flow = self._new_flow(message)
        least, size = 0.0, message.size * message.scale
        regime = self.local_regimes - 1
        while regime >= 0 and self.local_sizes[regime] > message.size:
            regime -= 1
        if regime >= 0:
            size /= self.local_efficiencies[regime]
        if size:
            least = self._join(flow, message.target.rank % self.ranks, size * self.local_tw)
        if size and self.memory_tw:
            number = self.memory + 3 * message.target.node
            least = max(least, self._join(flow, number, size * self.memory_tw))
        self.queue.schedule(flow, self.queue.now + least)

    def _find_route(self, source: int, target: int) -> int:
        if source != self.routed_from or target != self.routed_to:
            self.routed_from, self.routed_to = source, target
            self.hops = self.topology.route(source, target, self.route)
        return self.hops

    def _new_flow(self, message: Message) -> Flow:
        flow: Flow = self.spare_flows.take() if self.spare_flows.count else Flow.__new__(Flow)
        flow.prepare(self, message)
        return flow

    def _link(self, number: int) -> int:
        if number >= self.tabled:
            return self.wiring.link(number)
        if self.table[number] == NONE:
            self.table[number] = self.wiring.link(number)
        return self.table[number]

    def _join(self, flow: Flow, number: int, work: float) -> float:
        link = self._link(number)
        self.links.carry(link, flow.message.size)
        flow.shares = self.links.join(link, work, flow.shares)
        return self.links.alone(flow.shares)

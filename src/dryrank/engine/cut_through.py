# cython: boundscheck=False, wraparound=False, cdivision=True
"""Cut-through switching: a message is on its whole route at once."""

from array import array

from dryrank.engine.chooser import Chooser
from dryrank.engine.events import Event, EventQueue
from dryrank.engine.links import Link, Share
from dryrank.engine.messages import Message
from dryrank.engine.network import Network
from dryrank.engine.observer import Observer
from dryrank.machine.platform import Platform

LONGEST_TABLE = 1 << 24  # a complete graph has more channels than a list should hold


class Flow(Event):
    """A message's bytes on their links. It fires whenever it may be done on all of them."""

    network: Network
    message: Message
    shares: Share | None

    def fire(self) -> None:
        slowest = None
        latest = 0.0
        share = self.shares
        self.shares = None
        while share is not None:
            following = share.next
            share.next = None
            link = share.link
            if link is not None:
                link.catch_up()
            if link is not None and share.link is not None:
                share.next = self.shares
                self.shares = share
                if slowest is None or link.estimate(share) > latest:
                    slowest, latest = share, link.estimate(share)
            share = following
        if slowest is None:
            self.network.moved(self.message, self.network.queue.now + self.message.latency)
        else:
            assert slowest.link is not None
            slowest.link.watch(slowest, self)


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
        self.local_latency = platform.local_latency
        self.local_tw = platform.local_tw
        self.route = array("q", bytes(8 * (self.topology.longest_route + 1)))
        self.routed_from = self.routed_to = self.hops = -1
        # Each node's injection and ejection port, and then the topology's channels.
        self.ports = 2 * self.topology.nodes
        self.table: list[Link | None] = [None] * min(
            self.ports + self.topology.channels, LONGEST_TABLE
        )
        self.overflow: dict[int, Link] = {}

    def latency(self, message: Message) -> float:
        if message.owner.node == message.target.node:
            return self.local_latency
        return self.th * self._find_route(message)

    def move(self, message: Message) -> None:
        flow = Flow.__new__(Flow)
        flow.network = self
        flow.message = message
        flow.shares = None
        source, target = message.owner.node, message.target.node
        tw = 0.0
        if source == target:
            tw = self.local_tw
        elif message.size and self.tw:
            tw = max(self._join(flow, 2 * source), self._join(flow, 2 * target + 1))
            for hop in range(self._find_route(message)):
                tw = max(tw, self._join(flow, self.ports + self.route[hop]))
        # With no contention this is the only event, and the links are tidied when next used.
        self.queue.schedule(flow, self.queue.now + message.size * tw)

    def channel_loads(self) -> dict[int, int]:
        links = [*enumerate(self.table), *self.overflow.items()]
        return {
            number - self.ports: link.carried
            for number, link in links
            if link is not None and number >= self.ports
        }

    def _find_route(self, message: Message) -> int:
        source, target = message.owner.node, message.target.node
        if source != self.routed_from or target != self.routed_to:
            self.routed_from, self.routed_to = source, target
            self.hops = self.topology.route(source, target, self.route)
        return self.hops

    def _join(self, flow: Flow, number: int) -> float:
        """Put the flow on a link, and return the link's time per byte."""
        link = self.table[number] if number < len(self.table) else self.overflow.get(number)
        if link is None:
            width = self.topology.width(number - self.ports) if number >= self.ports else 1.0
            link = Link(self.queue, self.tw / width)
            if number < len(self.table):
                self.table[number] = link
            else:
                self.overflow[number] = link
        share = link.join(flow.message.size)
        share.next = flow.shares
        flow.shares = share
        return link.tw

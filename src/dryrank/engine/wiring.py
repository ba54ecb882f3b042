"""Everything on a machine that messages queue for, numbered, and how fast each one is."""

from dryrank.engine.links import Links
from dryrank.machine.platform import Platform
from dryrank.machine.topologies.base import Topology

# A node's three links, in the order of their numbers
INJECTION = 0
EJECTION = 1
MEMORY = 2


class Wiring:
    """Numbers run through each rank's copying, each node's three links, and then the channels.

    A link is made when a message first needs it, since a network may have billions.
    """

    def __init__(self, platform: Platform, links: Links) -> None:
        self.platform = platform
        self.links = links
        self.first_node = platform.ranks
        self.first_channel = self.first_node + 3 * platform.topology.nodes
        self.made: dict[int, int] = {}
        self.equal_hops = type(platform.topology).length is Topology.length
        # A crossbar's or a multistage network's links run one way: its ports are its cables.
        self.shares_ports = platform.half_duplex and platform.topology.entry(0) != 0
        self.speeds: dict[int, float] = {}
        for (one, other), speed in platform.link_speeds.items():
            if one == other:
                ports = self.first_node + 3 * one
                self.speeds |= {ports + INJECTION: speed, ports + EJECTION: speed}
            for ends in ((one, other), (other, one)):
                for channel in platform.topology.channels_between(*ends):
                    self.speeds[self.first_channel + channel] = speed

    def link(self, number: int) -> int:
        """The link with this number, which on half-duplex is that of both directions."""
        platform, topology = self.platform, self.platform.topology
        speed = self.speeds.get(number, 1.0)
        burst = platform.burst * platform.tw
        if number >= self.first_channel:
            channel = number - self.first_channel
            speed *= topology.width(channel)
            if platform.uplink_speed != 1 and min(topology.ends(channel)) >= topology.nodes:
                speed *= platform.uplink_speed
            if platform.half_duplex:
                number -= channel & 1
        elif number < self.first_node or (number - self.first_node) % 3 == MEMORY:
            burst = 0.0
        elif self.shares_ports:
            number -= (number - self.first_node) % 3
        if number not in self.made:
            self.made[number] = self.links.add(1 / speed, burst)
        return self.made[number]

    def channel_loads(self) -> dict[int, int]:
        """Bytes carried so far, by channel; a half-duplex link's are on its even channel."""
        return {
            number - self.first_channel: self.links.carry(link, 0)
            for number, link in self.made.items()
            if number >= self.first_channel
        }

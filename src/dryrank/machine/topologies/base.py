"""What the engine needs to know of a network."""

from array import array
from collections.abc import Iterator, MutableSequence

MAX_NODES = 1 << 24


class Topology:
    """Nodes numbered from 0, joined by channels.

    A channel is one direction of a link: `channel ^ 1` is the other direction. Channel numbers
    are below `channels`, though not all are in use, and no route has more than `longest_route`
    of them. Each channel of a route is one hop. Switches are numbered after the nodes; nodes
    and switches together are the vertices.
    """

    def __init__(
        self, name: str, nodes: int, channels: int, longest_route: int, switches: int = 0
    ) -> None:
        self.name = name
        self.nodes = nodes
        self.channels = channels
        self.longest_route = longest_route
        self.switches = switches

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    def route(self, source: int, target: int, out: MutableSequence[int]) -> int:
        """Write the channels between two nodes into `out`, an array('q'); return how many."""
        raise NotImplementedError

    def width(self, channel: int) -> float:
        """The channel's rate, as a multiple of the machine's link rate."""
        return 1.0

    def length(self, channel: int) -> float:
        """The channel's latency, as a multiple of the machine's time per hop."""
        return 1.0

    def link(self, number: int) -> tuple[int, int] | None:
        """The vertices that channel `2 * number` leaves and enters; None if it is not in use."""
        raise NotImplementedError

    def entry(self, node: int) -> int:
        """The vertex at which the node's routes start: a switch, if the node's port feeds one."""
        return node

    def label(self, vertex: int) -> str:
        """What people call the vertex."""
        return str(vertex) if vertex < self.nodes else f"switch {vertex - self.nodes}"

    def links(self) -> Iterator[tuple[int, int, int]]:
        """Every link, as its even channel and the vertices which that leaves and enters."""
        for number in range(self.channels // 2):
            ends = self.link(number)
            if ends is not None:
                yield 2 * number, ends[0], ends[1]

    def ends(self, channel: int) -> tuple[int, int]:
        """The vertices that a channel in use leaves and enters."""
        ends = self.link(channel // 2)
        if ends is None:
            raise ValueError(f"{self.name} has no channel {channel}")
        return (ends[1], ends[0]) if channel & 1 else ends

    def channels_between(self, source: int, target: int) -> list[int]:
        """`route`, for callers that can afford to allocate."""
        out = array("q", [0]) * (self.longest_route + 1)
        return out[: self.route(source, target, out)].tolist()

    def path(self, source: int, target: int) -> list[int]:
        """The vertices that a message visits, both ends included."""
        visited = [source]
        for channel in self.channels_between(source, target):
            for vertex in self.ends(channel):
                if vertex != visited[-1]:
                    visited.append(vertex)
        return visited if visited[-1] == target else [*visited, target]

"""What the engine needs to know of a network."""

from collections.abc import MutableSequence


class Topology:
    """Nodes numbered from 0, joined by channels.

    A channel is one direction of a link: `channel ^ 1` is the other direction. Channel numbers
    are below `channels`, and no route has more than `longest_route` of them.
    """

    def __init__(self, name: str, nodes: int, channels: int, longest_route: int) -> None:
        self.name = name
        self.nodes = nodes
        self.channels = channels
        self.longest_route = longest_route

    def route(self, source: int, target: int, out: MutableSequence[int]) -> int:
        """Write the channels between two nodes into `out`, an array('q'); return how many."""
        raise NotImplementedError

    def width(self, channel: int) -> float:
        """The channel's rate, as a multiple of the machine's link rate."""
        return 1.0

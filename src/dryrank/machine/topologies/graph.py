# cython: cdivision=True
"""Any graph as a network."""

from array import array
from collections.abc import MutableSequence, Sequence
from itertools import accumulate
from typing import NamedTuple

from dryrank.machine.topologies.base import Topology

SEARCH_BUDGET = 1 << 23  # vertices, over all the searches that are kept


class Link(NamedTuple):
    one: int
    other: int
    width: float = 1.0
    length: float = 1.0


class Graph(Topology):
    """Routes have the fewest hops, and the target's number picks among equally short ones.

    There is no formula to route by, so breadth-first searches spread from the targets, only as
    far as the sources, and as many are kept as fit a fixed budget. A node on a single link is
    left out of them: it shares the search of its neighbour. The other vertices are the core.
    """

    def __init__(
        self,
        name: str,
        labels: Sequence[str],
        nodes: int,
        links: Sequence[Link],
        nodes_forward: bool = True,
    ) -> None:
        super().__init__(name, nodes, 2 * len(links), 0, len(labels) - nodes)
        self.labels = labels
        self.nodes_forward = nodes_forward
        self.heads = array("i", [end for link in links for end in (link.other, link.one)])
        self.widths = array("d", [link.width for link in links])
        self.lengths = array("d", [link.length for link in links])
        self._index_core()
        self.slots = max(1, min(self.core, SEARCH_BUDGET // self.core))
        # A slot holds one search: distances counted from 1, and the vertices in the order found.
        self.distances = array("i", [0]) * (self.slots * self.core)
        self.found = array("i", [0]) * (self.slots * self.core)
        self.found_count = array("i", [0]) * self.slots
        self.expanded_count = array("i", [0]) * self.slots
        depth = max([self.distance(vertex, self.core - 1) for vertex in range(self.core)])
        self.longest_route = 2 * depth + 2

    def _index_core(self) -> None:
        leaving: list[list[int]] = [[] for _ in self.labels]
        for channel in range(self.channels):
            leaving[self.heads[channel ^ 1]].append(channel)
        stems = [-1] * len(leaving)
        for node in range(self.nodes):
            if len(leaving[node]) == 1 and stems[self.heads[leaving[node][0]]] < 0:
                stems[node] = leaving[node][0]
        core = [vertex for vertex, stem in enumerate(stems) if stem < 0]
        index = {vertex: position for position, vertex in enumerate(core)}
        rows = [[c for c in leaving[vertex] if self.heads[c] in index] for vertex in core]
        self.core = len(core)
        self.first_forwarder = 0 if self.nodes_forward else self.core - self.switches
        self.stems = array("i", stems)  # by vertex: its one channel, or -1 in the core
        self.anchors = array(  # by vertex: where in the core it is, or its neighbour is
            "i", [index[vertex if c < 0 else self.heads[c]] for vertex, c in enumerate(stems)]
        )
        self.row_starts = array("i", accumulate(map(len, rows), initial=0))
        self.row_channels = array("i", [channel for row in rows for channel in row])
        self.row_heads = array("i", [index[self.heads[c]] for row in rows for c in row])

    def distance(self, here: int, goal: int) -> int:
        """The hops between two core vertices, or -1 if there is no way."""
        slot = goal % self.slots
        base = slot * self.core
        count, expanded = self.found_count[slot], self.expanded_count[slot]
        if not count or self.found[base] != goal:
            for position in range(count):
                self.distances[base + self.found[base + position]] = 0
            self.found[base], self.distances[base + goal] = goal, 1
            count, expanded = 1, 0
        while not self.distances[base + here] and expanded < count:
            vertex = self.found[base + expanded]
            expanded += 1
            if vertex >= self.first_forwarder or vertex == goal:
                for position in range(self.row_starts[vertex], self.row_starts[vertex + 1]):
                    neighbour = self.row_heads[position]
                    if not self.distances[base + neighbour]:
                        self.distances[base + neighbour] = self.distances[base + vertex] + 1
                        self.found[base + count] = neighbour
                        count += 1
        self.found_count[slot], self.expanded_count[slot] = count, expanded
        return self.distances[base + here] - 1

    def leads_on(self, position: int, goal: int, remaining: int) -> bool:
        """Whether an entry in the row of a vertex `remaining` hops from the goal goes nearer."""
        neighbour = self.row_heads[position]
        nearer = self.distances[goal % self.slots * self.core + neighbour] == remaining
        return nearer and (neighbour >= self.first_forwarder or neighbour == goal)

    def route(self, source: int, target: int, out: MutableSequence[int]) -> int:
        if source == target:
            return 0
        count, here, goal, spread = 0, self.anchors[source], self.anchors[target], target
        if self.stems[source] >= 0:
            out[0] = self.stems[source]
            count = 1
        for remaining in range(self.distance(here, goal), 0, -1):
            ways = 0
            for position in range(self.row_starts[here], self.row_starts[here + 1]):
                ways += self.leads_on(position, goal, remaining)
            skip, spread = spread % ways, spread // ways
            position = self.row_starts[here] - 1
            while skip >= 0:
                position += 1
                skip -= self.leads_on(position, goal, remaining)
            out[count] = self.row_channels[position]
            here = self.row_heads[position]
            count += 1
        if self.stems[target] >= 0:
            out[count] = self.stems[target] ^ 1
            count += 1
        return count

    def width(self, channel: int) -> float:
        return self.widths[channel // 2]

    def length(self, channel: int) -> float:
        return self.lengths[channel // 2]

    def link(self, number: int) -> tuple[int, int] | None:
        return self.heads[2 * number + 1], self.heads[2 * number]

    def label(self, vertex: int) -> str:
        return self.labels[vertex]

    def separated(self) -> tuple[int, int] | None:
        """Two vertices with no route between them, the second in the smaller part, if any."""
        anchors = list(self.anchors)
        cut_off = [self.distance(anchor, self.core - 1) < 0 for anchor in anchors]
        if True not in cut_off:
            return None
        root, stray = anchors.index(self.core - 1), cut_off.index(True)
        return (stray, root) if 2 * sum(cut_off) >= len(anchors) else (root, stray)

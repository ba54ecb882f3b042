"""Rearrange ranks among the places that they have, so that traffic makes few hops."""

from collections.abc import Sequence
from functools import cache
from random import Random

import numpy as np

from dryrank.analysis.mapping.partition import Indices, Matrix, bisect
from dryrank.machine.topologies.base import Topology
from dryrank.machine.topologies.direct import Lattice

MOST_TRIES = 8
EDGES_TO_HALVE = 2000  # over all tries, so only a small graph gets several
SWAPS_PER_RANK = 300
MOST_EDGE_VISITS = 1_000_000  # while swapping


class Search:
    """`traffic` is between ranks. The cost of a placement is traffic × hops, over all pairs."""

    def __init__(self, traffic: Matrix, topology: Topology, seed: int) -> None:
        self.traffic = traffic
        self.topology = topology
        self.random = Random(seed)
        self.hops = cache(self._hops)
        pairs = list(zip(traffic.indices.tolist(), traffic.data.tolist(), strict=True))
        bounds = traffic.indptr.tolist()
        self.partners = [pairs[bounds[rank] : bounds[rank + 1]] for rank in range(len(bounds) - 1)]

    def improve(self, given: Sequence[int]) -> list[int]:
        """Each rank's node. Nodes keep their numbers of ranks, and the cost never rises."""
        if len(set(given)) == 1 or not self.traffic.nnz:
            return list(given)
        tries = max(1, min(MOST_TRIES, EDGES_TO_HALVE // self.traffic.nnz))
        starts = [list(given), *(self._halved(np.array(given)) for _ in range(tries))]
        return min(list(given), self._swap(min(starts, key=self.cost)), key=self.cost)

    def cost(self, node_of: Sequence[int]) -> float:
        return sum(self._cost_at(rank, node, node_of) for rank, node in enumerate(node_of))

    def _cost_at(self, rank: int, node: int, node_of: Sequence[int]) -> float:
        hops = self.hops
        return sum([sent * hops(node, node_of[other]) for other, sent in self.partners[rank]], 0.0)

    def _hops(self, source: int, target: int) -> int:
        if source == target or not self.topology.channels:
            return int(source != target)
        return max(1, len(self.topology.channels_between(source, target)))

    def _halved(self, places: Indices) -> list[int]:
        """Cut the ranks and the machine in two together, level by level, down to single nodes.

        Meanwhile a rank counts as being in the middle of its piece of the machine.
        """
        pieces = [(np.arange(len(places)), np.sort(places), self.traffic)]
        node_of = [int(places[0])] * len(places)
        for ranks, nodes, traffic in pieces:
            if nodes[0] == nodes[-1]:
                continue
            low, high = self._split(nodes)
            chosen = bisect(traffic, len(low), self.random.getrandbits(31))
            here, there = self._middle(low), self._middle(high)
            if len(low) == len(high) and self._is_drawn(
                ranks, chosen.tolist(), here, there, node_of
            ):
                chosen = ~chosen
            for side, half, middle in ((chosen, low, here), (~chosen, high, there)):
                for rank in ranks[side].tolist():
                    node_of[rank] = middle
                pieces.append((ranks[side], half, traffic[side][:, side]))
        return node_of

    def _is_drawn(
        self, ranks: Indices, chosen: list[bool], here: int, there: int, node_of: list[int]
    ) -> bool:
        """Whether partners outside the piece would rather have the chosen ranks there than here."""
        inside = set(ranks.tolist())
        gain = 0.0
        for rank, is_chosen in zip(ranks.tolist(), chosen, strict=True):
            for other, sent in self.partners[rank]:
                if other not in inside:
                    saved = self.hops(here, node_of[other]) - self.hops(there, node_of[other])
                    gain += sent * (saved if is_chosen else -saved)
        return gain > 0

    def _split(self, nodes: Indices) -> tuple[Indices, Indices]:
        """Across the longest side of a lattice; elsewhere, nodes near in number are near."""
        along = nodes
        if isinstance(self.topology, Lattice):
            along = max(np.unravel_index(nodes, self.topology.sides), key=np.ptp)
        positions = np.unique(along)
        low = along < positions[len(positions) // 2]
        return nodes[low], nodes[~low]

    def _middle(self, nodes: Indices) -> int:
        if not isinstance(self.topology, Lattice):
            return int(nodes[len(nodes) // 2])
        axes = np.unravel_index(nodes, self.topology.sides)
        return int(nodes[np.argmin(sum(abs(axis - axis.mean()) for axis in axes))])

    def _swap(self, node_of: list[int]) -> list[int]:
        """Try exchanging ranks with others near them in the graph; keep whatever is no worse."""
        random, partners, count = self.random, self.partners, len(node_of)
        affordable = MOST_EDGE_VISITS * count // (4 * self.traffic.nnz)
        for _ in range(min(SWAPS_PER_RANK * count, affordable)):
            one = other = random.randrange(count)
            for _ in range(random.randrange(4) if partners[one] else 0):
                other = random.choice(partners[other])[0]
            if other == one:
                other = random.randrange(count)
            here, there = node_of[one], node_of[other]
            if here == there:
                continue
            before = self._cost_at(one, here, node_of) + self._cost_at(other, there, node_of)
            node_of[one], node_of[other] = there, here
            if self._cost_at(one, there, node_of) + self._cost_at(other, here, node_of) > before:
                node_of[one], node_of[other] = here, there
        return node_of

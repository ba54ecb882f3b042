"""Metrics for which there is no formula, found by searching the network's graph."""

from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from dryrank.analysis.network.bisection import bisect
from dryrank.analysis.network.formulas import Metric, Metrics, at_most
from dryrank.machine.topologies.base import Topology
from dryrank.machine.topologies.graph import Graph

MAX_STEPS = 30_000_000  # searches × links; past it, some of the searches stand for all
MAX_SYMMETRY_VERTICES = 64


class Search:
    """Each public method finds the metric that it is named for, and may find others."""

    def __init__(self, network: Topology, symmetric: bool) -> None:
        self.network, self.nodes, self.is_symmetric = network, network.nodes, symmetric
        channels, *self.ends = np.array(list(network.links())).T
        self.widths = np.array([network.width(channel) for channel in channels.tolist()])
        self.cables = self._matrix(np.ones(len(channels)))
        self.degrees = self.cables.sum(axis=1).astype(int)

    def _matrix(self, values: NDArray[np.float64]) -> Any:
        size = self.nodes + self.network.switches
        one_way = sparse.csr_array((values, [e.astype(np.int32) for e in self.ends]), (size, size))
        return one_way + one_way.T

    def degree(self) -> Metrics:
        routers = self.degrees[self.nodes if self.network.switches else 0 :]
        return {"degree": Metric(int(self.degrees.max())), "cost": Metric(int(routers @ routers))}

    @cached_property
    def _one_way(self) -> Any:
        """The graph to search; where nodes do not forward, each gets a copy to start from."""
        if not isinstance(self.network, Graph) or self.network.nodes_forward:
            return self.cables
        silent = sparse.csr_array((self.nodes, self.cables.shape[1]))
        rows = sparse.vstack([silent, self.cables[self.nodes :], self.cables[: self.nodes]])
        return sparse.hstack([rows, sparse.csr_array((rows.shape[0], self.nodes))], format="csr")

    def _distances(self, source: int) -> NDArray[np.int64]:
        start = source if self._one_way is self.cables else source + len(self.degrees)
        found = csgraph.dijkstra(self._one_way, indices=start, unweighted=True)[: self.nodes]
        found[source] = 0
        return np.asarray(found, dtype=np.int64)

    @cached_property
    def _unlike_nodes(self) -> tuple[list[int], list[int]]:
        """One node for all those that hang from the same vertex, and how many it stands for."""
        if self.is_symmetric:
            return [0], [self.nodes]
        neighbours = self.cables.indices[self.cables.indptr[: self.nodes]]
        kinds = np.where(self.degrees[: self.nodes] == 1, -1 - neighbours, np.arange(self.nodes))
        _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
        return firsts.tolist(), counts.tolist()

    def mean_distance(self) -> Metrics:
        sources, counts = self._unlike_nodes
        affordable = max(4, MAX_STEPS // self.cables.nnz)
        chosen = np.random.default_rng(0).permutation(len(sources))[:affordable].tolist()
        total = pairs = diameter = farthest = 0
        for index in chosen:
            distances = self._distances(sources[index])
            total += counts[index] * int(distances.sum())
            pairs += counts[index] * (self.nodes - 1)
            if distances.max() > diameter:
                diameter, farthest = int(distances.max()), int(distances.argmax())
        if len(chosen) == len(sources):
            return {"diameter": Metric(diameter), "mean_distance": Metric(total / pairs)}
        return {
            "diameter": Metric(int(self._distances(farthest).max()), "lower bound"),
            "mean_distance": Metric(total / pairs, "estimate", f"from {len(chosen):,} nodes"),
        }

    diameter = mean_distance

    def arc_connectivity(self) -> Metrics:
        best = int(self.degrees[: self.nodes].min())
        capacities = self.cables.astype(np.int32)
        affordable = max(2, MAX_STEPS // 8 // self.cables.nnz)
        targets = (1 + np.random.default_rng(0).permutation(self.nodes - 1))[:affordable].tolist()
        for target in targets:
            if best > 1:
                best = min(best, int(csgraph.maximum_flow(capacities, 0, target).flow_value))
        return {"arc_connectivity": at_most(best, best if affordable >= self.nodes - 1 else 1)}

    def bisection_width(self) -> Metrics:
        best, least = bisect(self.cables, self.nodes)
        width = at_most(round(best), max(1, ceil(least - 1e-6)))
        if (self.widths == 1).all():
            return {"bisection_width": width, "bisection_bandwidth": width}
        best, least = bisect(self._matrix(self.widths), self.nodes)
        return {"bisection_width": width, "bisection_bandwidth": at_most(best, least * (1 + 1e-9))}

    bisection_bandwidth = bisection_width

    def symmetric(self) -> Metrics:
        """Whether some renumbering that keeps the links takes the first node to each other."""
        size = len(self.degrees)
        # Colour each vertex by its neighbours' colours, until that tells no more of them apart.
        colours, count = (np.arange(size) < self.nodes).astype(np.int64), 0
        while colours.max() + 1 > count:
            count = colours.max() + 1
            own, passed = np.random.default_rng(0).integers(1 << 40, size=(2, count))
            mixed = own[colours] + self.cables.astype(np.int64) @ passed[colours]
            colours = np.unique(mixed, return_inverse=True)[1]
            if np.ptp(colours[: self.nodes]):
                return {"symmetric": Metric(False)}
        if self.cables.nnz == 2 * (size - 1):  # In a tree, nothing else can tell them apart.
            return {"symmetric": Metric(True)}
        # Nodes on single links are left out, since the search would try all their orders.
        first = self.nodes if self.degrees[0] == 1 else 0
        if size - first > MAX_SYMMETRY_VERTICES:
            return {}
        starts = [
            self.cables.indices[self.cables.indptr[n]] if first else n
            for n in self._unlike_nodes[0]
        ]
        alike = _look_alike(self.cables[first:, first:], colours[first:], np.array(starts) - first)
        return {"symmetric": Metric(alike)}


def _look_alike(cables: Any, colours: NDArray[np.int64], starts: NDArray[np.int64]) -> bool:
    import networkx as nx

    def seen_from(start: int) -> Any:
        graph = nx.from_scipy_sparse_array(cables.astype(int), True, nx.MultiGraph)
        for vertex, distance in nx.shortest_path_length(graph, start).items():
            graph.nodes[vertex]["place"] = (colours[vertex], distance)
        return graph

    first, *others = map(seen_from, starts.tolist())
    return all(nx.vf2pp_is_isomorphic(first, other, "place") for other in others)

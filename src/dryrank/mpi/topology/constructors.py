"""Making communicators that have a topology. Ranks are never reordered, as in MPICH."""

from collections.abc import Callable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import integers
from dryrank.mpi.calls import call
from dryrank.mpi.collective.agreement import agree
from dryrank.mpi.comm.base import CommBase, adopt
from dryrank.mpi.context import Context, endpoint, join, new_context
from dryrank.mpi.errors import error
from dryrank.mpi.handle import expect
from dryrank.mpi.info import INFO_NULL, Info
from dryrank.mpi.members import members
from dryrank.mpi.topology.shapes import Adjacency, DistributedGraph, Graph, Grid

if TYPE_CHECKING:
    from dryrank.mpi.topology.classes import Cartcomm, Distgraphcomm, Graphcomm

C = TypeVar("C", bound=CommBase)


class Edge(NamedTuple):
    source: int
    destination: int
    weight: int


class TopologyConstructors(CommBase):
    # The classes that these return derive from the one that this is part of, so they import late.

    @call
    def Create_cart(
        self, dims: Sequence[int], periods: Sequence[bool] | None = None, reorder: bool = False
    ) -> "Cartcomm":
        """Make a grid of the lowest ranks; any others get a null communicator."""
        from dryrank.mpi.topology.classes import Cartcomm

        sides, wraps = self._grid(dims, periods, c.ERR_ARG)
        terms: dict[str, object] = {"dims": sides, "periods": [bool(wrap) for wrap in wraps]}
        return self._arrange(
            Cartcomm, "Create_cart", prod(sides), lambda _: Grid(sides, wraps), terms=terms
        )

    @call
    def Cart_map(self, dims: Sequence[int], periods: Sequence[bool] | None = None) -> int:
        """Return the rank that the caller would have in a grid, or UNDEFINED."""
        return self._rank_among(prod(self._grid(dims, periods, c.ERR_DIMS)[0]))

    @call
    def Create_graph(
        self, index: Sequence[int], edges: Sequence[int], reorder: bool = False
    ) -> "Graphcomm":
        """Make a graph of the lowest ranks; any others get a null communicator."""
        from dryrank.mpi.topology.classes import Graphcomm

        totals, ends = self._graph(index, edges)
        terms: dict[str, object] = {"index": totals, "edges": ends}
        return self._arrange(
            Graphcomm, "Create_graph", len(totals), lambda _: Graph(totals, ends), terms=terms
        )

    @call
    def Graph_map(self, index: Sequence[int], edges: Sequence[int]) -> int:
        """Return the rank that the caller would have in a graph, or UNDEFINED."""
        return self._rank_among(len(self._graph(index, edges)[0]))

    @call
    def Create_dist_graph_adjacent(
        self,
        sources: Sequence[int],
        destinations: Sequence[int],
        sourceweights: Sequence[int] | None = None,
        destweights: Sequence[int] | None = None,
        info: Info = INFO_NULL,
        reorder: bool = False,
    ) -> "Distgraphcomm":
        """Make a graph in which each rank names its own neighbours."""
        from dryrank.mpi.topology.classes import Distgraphcomm

        expect(info, Info)
        incoming = [] if sources is None else integers(sources)
        outgoing = [] if destinations is None else integers(destinations)
        inward = _weights(sourceweights, len(incoming))
        outward = _weights(destweights, len(outgoing))
        if (inward is None) != (outward is None):
            raise error(
                c.ERR_TOPOLOGY, "give weights for both sources and destinations, or neither"
            )
        self._require_ranks([rank for rank in incoming + outgoing if rank != c.PROC_NULL])
        weights = None if inward is None or outward is None else (inward, outward)
        share = Adjacency(incoming, outgoing, weights)
        name = "Create_dist_graph_adjacent"
        return self._arrange(Distgraphcomm, name, self.Get_size(), DistributedGraph, share)

    @call
    def Create_dist_graph(
        self,
        sources: Sequence[int],
        degrees: Sequence[int],
        destinations: Sequence[int],
        weights: Sequence[int] | None = None,
        info: Info = INFO_NULL,
        reorder: bool = False,
    ) -> "Distgraphcomm":
        """Make a graph of the edges that any rank names."""
        from dryrank.mpi.topology.classes import Distgraphcomm

        expect(info, Info)
        nodes = integers(sources)
        counts = integers(degrees, len(nodes))
        if min(counts, default=0) < 0:
            raise error(c.ERR_ARG, f"a node cannot have {min(counts)} edges")
        ends = integers(destinations, sum(counts))
        costs = _weights(weights, len(ends))
        self._require_ranks(nodes + ends)
        starts = [node for node, count in zip(nodes, counts, strict=True) for _ in range(count)]
        edges = list(map(Edge, starts, ends, costs or [1] * len(ends)))
        given = (edges, costs is not None)
        return self._arrange(Distgraphcomm, "Create_dist_graph", self.Get_size(), _pooled, given)

    def _arrange(
        self,
        cls: type[C],
        name: str,
        size: int,
        build: Callable[[list[Any]], object],
        value: object = None,
        terms: dict[str, object] | None = None,
    ) -> C:
        """Make a communicator of the first ranks, with the topology built from all the values."""
        parent = endpoint(self)

        def decide(values: list[Any]) -> tuple[Context, object]:
            return new_context(members(parent.context.members[:size])), build(values)

        context, topology = agree(parent, name, value, decide, terms=terms)
        end = join(context)
        if end is not None:
            end.topology = topology
        return adopt(self, cls, end)

    def _grid(
        self, dims: Sequence[int], periods: Sequence[bool] | None, problem: int
    ) -> tuple[list[int], list[int]]:
        sides = integers(dims)
        if periods is None or isinstance(periods, bool):
            periods = [bool(periods)] * len(sides)
        wraps = integers([int(period) for period in periods], len(sides))
        if min(sides, default=0) < 0:
            raise error(c.ERR_DIMS, f"a grid cannot have the sides {sides}")
        if prod(sides) > self.Get_size():
            have = self.Get_size()
            raise error(
                problem, f"the grid {sides} needs {prod(sides)} ranks, and there are {have}"
            )
        return sides, wraps

    def _graph(self, index: Sequence[int], edges: Sequence[int]) -> tuple[list[int], list[int]]:
        totals, ends = integers(index), integers(edges)
        if totals and totals[0] == 0 and totals[-1] == len(ends):
            del totals[0]  # mpi4py also takes the form that begins with a zero
        if len(totals) > self.Get_size():
            have = self.Get_size()
            raise error(c.ERR_ARG, f"the graph needs {len(totals)} ranks, and there are {have}")
        if [0, *totals, len(ends)] != sorted([0, *totals, len(ends)]):
            raise error(c.ERR_ARG, f"index must be a running total, up to the {len(ends)} edges")
        del ends[totals[-1] if totals else 0 :]
        for node in ends:
            if not 0 <= node < len(totals):
                raise error(c.ERR_ARG, f"an edge leads to {node}, past the {len(totals)} nodes")
        return totals, ends

    def _rank_among(self, size: int) -> int:
        return self.Get_rank() if self.Get_rank() < size else c.UNDEFINED

    def _require_ranks(self, ranks: list[int]) -> None:
        size = self.Get_size()
        for rank in ranks:
            if not 0 <= rank < size:
                raise error(c.ERR_RANK, f"neighbour {rank} is not among the {size} ranks")


def _weights(weights: Any, count: int) -> list[int] | None:
    if weights is None or weights is c.UNWEIGHTED:
        return None
    return integers(() if weights is c.WEIGHTS_EMPTY else weights, count)


def _pooled(given: list[tuple[list[Edge], bool]]) -> DistributedGraph:
    """Hand each edge to the ranks at its two ends."""
    shares = [Adjacency([], [], ([], []) if weighted else None) for _, weighted in given]
    for edges, _ in given:
        for edge in edges:
            tail, head = shares[edge.source], shares[edge.destination]
            tail.destinations.append(edge.destination)
            head.sources.append(edge.source)
            if tail.weights is not None:
                tail.weights[1].append(edge.weight)
            if head.weights is not None:
                head.weights[0].append(edge.weight)
    return DistributedGraph(shares)

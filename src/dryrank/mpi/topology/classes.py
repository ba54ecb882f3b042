"""`Topocomm` and its three kinds."""

from collections.abc import Sequence
from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import integers
from dryrank.mpi.calls import call
from dryrank.mpi.collective import neighbors
from dryrank.mpi.collective.forms import forms
from dryrank.mpi.comm.base import adopt
from dryrank.mpi.comm.classes import Intracomm
from dryrank.mpi.comm.construction import split
from dryrank.mpi.context import Endpoint, endpoint
from dryrank.mpi.errors import error
from dryrank.mpi.topology.shapes import Adjacency, Graph, Grid

__all__ = ["Cartcomm", "Distgraphcomm", "Graphcomm", "Topocomm"]


class Topocomm(Intracomm):
    """A communicator whose ranks have neighbours."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return end.topology is not None

    Neighbor_allgather, Ineighbor_allgather, Neighbor_allgather_init = forms(
        neighbors.neighbor_allgather
    )
    Neighbor_allgatherv, Ineighbor_allgatherv, Neighbor_allgatherv_init = forms(
        neighbors.neighbor_allgatherv
    )
    Neighbor_alltoall, Ineighbor_alltoall, Neighbor_alltoall_init = forms(
        neighbors.neighbor_alltoall
    )
    Neighbor_alltoallv, Ineighbor_alltoallv, Neighbor_alltoallv_init = forms(
        neighbors.neighbor_alltoallv
    )
    Neighbor_alltoallw, Ineighbor_alltoallw, Neighbor_alltoallw_init = forms(
        neighbors.neighbor_alltoallw
    )

    @call
    def neighbor_allgather(self, sendobj: Any) -> list[Any]:
        """Send an object to every neighbour, and return those that the neighbours send."""
        return neighbors.NeighborObjects(endpoint(self), "neighbor_allgather").same(sendobj)

    @call
    def neighbor_alltoall(self, sendobj: list[Any]) -> list[Any]:
        """Send each neighbour its own object, and return those that the neighbours send."""
        return neighbors.NeighborObjects(endpoint(self), "neighbor_alltoall").each(sendobj)

    @property
    def inoutedges(self) -> tuple[list[int], list[int]]:
        """The ranks that this one hears from, and those that it sends to."""
        end = endpoint(self)
        sources, destinations = end.topology.around(end.rank)
        return list(sources), list(destinations)

    @property
    def inedges(self) -> list[int]:
        """The ranks that this one hears from."""
        return self.inoutedges[0]

    @property
    def outedges(self) -> list[int]:
        """The ranks that this one sends to."""
        return self.inoutedges[1]

    @property
    def degrees(self) -> tuple[int, int]:
        """The numbers of edges in and out."""
        return len(self.inedges), len(self.outedges)

    @property
    def indegree(self) -> int:
        """The number of edges in."""
        return len(self.inedges)

    @property
    def outdegree(self) -> int:
        """The number of edges out."""
        return len(self.outedges)

    def _require_rank(self, rank: int) -> None:
        if not 0 <= rank < self.Get_size():
            raise error(c.ERR_RANK, f"rank {rank} is not among the {self.Get_size()} ranks")


class Cartcomm(Topocomm):
    """A communicator whose ranks form a grid."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return isinstance(end.topology, Grid)

    def _own_grid(self) -> Grid:
        grid: Grid = endpoint(self).topology
        return grid

    def Get_dim(self) -> int:
        """Return the number of dimensions."""
        return len(self._own_grid().dims)

    def Get_topo(self) -> tuple[list[int], list[int], list[int]]:
        """Return the grid's sides, which of them wrap round, and the caller's coordinates."""
        grid = self._own_grid()
        return list(grid.dims), list(grid.periods), grid.coordinates(self.Get_rank())

    @call
    def Get_cart_rank(self, coords: Sequence[int]) -> int:
        """Return the rank at some coordinates."""
        grid, rank = self._own_grid(), 0
        for axis, steps in enumerate(integers(coords, len(grid.dims))):
            rank = grid.shifted(rank, axis, steps)
            if rank == c.PROC_NULL:
                side = f"axis {axis}, which has {grid.dims[axis]} cells and does not wrap round"
                raise error(c.ERR_ARG, f"coordinate {steps} is outside {side}")
        return rank

    @call
    def Get_coords(self, rank: int) -> list[int]:
        """Return the coordinates of a rank."""
        self._require_rank(rank)
        return self._own_grid().coordinates(*integers([rank]))

    @call
    def Shift(self, direction: int, disp: int) -> tuple[int, int]:
        """Return the source and the destination of a shift along an axis."""
        grid, rank = self._own_grid(), self.Get_rank()
        axis, steps = integers([direction, disp])
        if not 0 <= axis < len(grid.dims):
            problem = c.ERR_ARG if grid.dims else c.ERR_TOPOLOGY
            raise error(problem, f"direction {axis} is not among the {len(grid.dims)} axes")
        return grid.shifted(rank, axis, -steps), grid.shifted(rank, axis, steps)

    @call
    def Sub(self, remain_dims: Sequence[bool]) -> "Cartcomm":
        """Cut the grid into smaller ones that keep some of its axes."""
        end, grid = endpoint(self), self._own_grid()
        remains = integers([bool(remain) for remain in remain_dims], len(grid.dims))
        kept = [axis for axis, remain in enumerate(remains) if remain]
        coordinates = enumerate(grid.coordinates(end.rank))
        color = tuple(None if remains[axis] else at for axis, at in coordinates)
        part = split(end, color, end.rank, f"Sub({[bool(remain) for remain in remains]})")
        assert part is not None
        part.topology = Grid(
            [grid.dims[axis] for axis in kept], [grid.periods[axis] for axis in kept]
        )
        return adopt(self, Cartcomm, part)

    dim = property(Get_dim)
    ndim = property(Get_dim)
    topo = property(Get_topo)
    dims = property(lambda self: self.Get_topo()[0], doc="The sides of the grid.")
    periods = property(lambda self: self.Get_topo()[1], doc="Which axes wrap round.")
    coords = property(lambda self: self.Get_topo()[2], doc="The caller's coordinates.")


class Graphcomm(Topocomm):
    """A communicator whose ranks form a graph that each of them knows."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return isinstance(end.topology, Graph)

    def Get_dims(self) -> tuple[int, int]:
        """Return the numbers of nodes and of edges."""
        graph: Graph = endpoint(self).topology
        return len(graph.index), len(graph.edges)

    def Get_topo(self) -> tuple[list[int], list[int]]:
        """Return the index and the edges that made the graph."""
        graph: Graph = endpoint(self).topology
        return list(graph.index), list(graph.edges)

    def Get_neighbors_count(self, rank: int) -> int:
        """Return how many neighbours a rank has."""
        return len(self.Get_neighbors(rank))

    @call
    def Get_neighbors(self, rank: int) -> list[int]:
        """Return the neighbours of a rank."""
        self._require_rank(rank)
        return list(endpoint(self).topology.destinations[rank])

    dims = property(Get_dims)
    topo = property(Get_topo)
    nnodes = property(lambda self: self.Get_dims()[0], doc="The number of nodes.")
    nedges = property(lambda self: self.Get_dims()[1], doc="The number of edges.")
    index = property(lambda self: self.Get_topo()[0], doc="The running total of the degrees.")
    edges = property(lambda self: self.Get_topo()[1], doc="Every node's neighbours in turn.")
    nneighbors = property(lambda self: self.outdegree, doc="How many neighbours the caller has.")
    neighbors = property(lambda self: self.outedges, doc="The caller's neighbours.")


class Distgraphcomm(Topocomm):
    """A communicator whose ranks form a graph, each knowing its own edges."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return end.topology is not None and end.topology.kind == c.DIST_GRAPH

    def Get_dist_neighbors_count(self) -> tuple[int, int, bool]:
        """Return the numbers of edges in and out, and whether they have weights."""
        sources, destinations, weights = self.Get_dist_neighbors()
        return len(sources), len(destinations), weights is not None

    def Get_dist_neighbors(self) -> tuple[list[int], list[int], tuple[list[int], list[int]] | None]:
        """Return the caller's sources, its destinations, and the weights of both or None."""
        end = endpoint(self)
        own: Adjacency = end.topology.shares[end.rank]
        weights = own.weights and (list(own.weights[0]), list(own.weights[1]))
        return list(own.sources), list(own.destinations), weights

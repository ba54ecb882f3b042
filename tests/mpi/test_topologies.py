"""Grids, graphs and the collectives among their neighbours."""

import math

import numpy as np
import pytest
from ranks import run_ranks, with_world

from dryrank.mpi.topology.dims import balanced


def on(ranks, function):
    return run_ranks(with_world(function), ranks).results


@pytest.mark.parametrize(
    "sides", [(1, 1), (7, 1), (16, 8, 8), (10, 6, 6), (12, 12, 7), (22, 14, 12), (10, 7, 6, 6)]
)
def test_grids_are_balanced_as_mpich_balances_them(sides):
    assert balanced(math.prod(sides), len(sides)) == sides


def test_compute_dims_keeps_the_sides_that_are_given():
    def program(MPI, comm):
        with pytest.raises(MPI.Exception):
            MPI.Compute_dims(6, [4, 0])
        return MPI.Compute_dims(24, np.array([0, 2, 0])), MPI.Compute_dims(12, 2)

    assert on(1, program) == [([4, 2, 3], [4, 3])]


def test_a_grid_is_numbered_and_cut_as_a_numpy_array_is():
    ranks = np.arange(12).reshape(2, 3, 2)

    def program(MPI, comm):
        grid = comm.Create_cart(ranks.shape, [False, True, False])
        if comm.rank == 12:
            return bool(grid)
        i, j, k = grid.coords
        assert ranks[i, j, k] == grid.rank == grid.Get_cart_rank([i, j - 3, k])
        assert grid.Shift(1, 4) == (ranks[i, j - 1, k], ranks[i, (j + 1) % 3, k])
        assert grid.Shift(0, 1)[1] == (MPI.PROC_NULL if i else ranks[1, j, k])
        plane = grid.Sub([True, False, True])
        assert plane.topo == ([2, 2], [0, 0], [i, k])
        return plane.allgather(comm.rank) == ranks[:, j].ravel().tolist()

    assert on(13, program) == [True] * 12 + [False]


@pytest.mark.parametrize("p", [1, 2, 3])
@pytest.mark.parametrize("periodic", [False, True])
def test_what_is_sent_up_a_grid_arrives_from_below(p, periodic):
    def program(MPI, comm):
        line = comm.Create_cart([p], [periodic])
        down_and_up, arrived = np.array([10, 20]) + comm.rank, np.full(2, -1)
        line.Neighbor_alltoall(down_and_up, arrived)
        objects = line.neighbor_alltoall(down_and_up.tolist())
        assert objects == [None if value < 0 else value for value in arrived]
        return arrived.tolist()

    expected = np.stack([20 + np.roll(range(p), 1), 10 + np.roll(range(p), -1)], axis=1)
    if not periodic:
        expected[0, 0] = expected[-1, 1] = -1
    assert on(p, program) == expected.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_each_edge_of_a_random_multigraph_carries_its_own_block(seed):
    edges = np.random.default_rng(seed).integers(5, size=(14, 2))

    def program(MPI, comm):
        # Rank 0 names every edge, and its number serves as its weight.
        count = len(edges) if comm.rank == 0 else 0
        graph = comm.Create_dist_graph(
            edges[:count, 0], [1] * count, edges[:count, 1], range(count)
        )
        sources, _, (inward, outward) = graph.Get_dist_neighbors()
        arrived = np.zeros(len(inward), int)
        graph.Ineighbor_alltoallv([np.array(outward, int), 1], [arrived, 1]).Wait()
        assert graph.neighbor_allgather(comm.rank) == sources == edges[inward, 0].tolist()
        return arrived.tolist()

    assert on(5, program) == [np.flatnonzero(edges[:, 1] == rank).tolist() for rank in range(5)]

from itertools import pairwise, product

import networkx as nx
import pytest
from small_networks import SMALL, as_graph

from dryrank.errors import InputError
from dryrank.machine.topologies import graph as any_graph
from dryrank.machine.topologies.catalogue import KINDS, build
from dryrank.machine.topologies.switched import Bus, Dragonfly

NOT_SHORTEST = ("ccc", "shuffle-exchange", "dragonfly", "omega", "butterfly", "bus", "crossbar")


def assert_routes_are_paths(network):
    in_use = {channel for channel, _, _ in network.links()}
    for source, target in product(range(network.nodes), repeat=2):
        route = network.channels_between(source, target)
        assert bool(route) == (source != target)
        assert len(set(route)) == len(route) <= network.longest_route
        assert all(channel & ~1 in in_use for channel in route)
        if route and not isinstance(network, Bus):
            ends = [network.ends(channel) for channel in route]
            assert (ends[0][0], ends[-1][1]) == (network.entry(source), target)
            assert all(one[1] == two[0] for one, two in pairwise(ends))


@pytest.mark.parametrize("spec", SMALL)
def test_every_route_is_a_real_path(spec):
    assert_routes_are_paths(build(spec))


def test_routes_cross_rows_and_columns_of_a_cray_dragonfly():
    assert_routes_are_paths(Dragonfly("xc", (3, 2, 3, 1)))


@pytest.mark.parametrize("spec", [spec for spec in SMALL if not spec.startswith(NOT_SHORTEST)])
def test_routes_are_shortest(spec):
    network = build(spec)
    distance = dict(nx.all_pairs_shortest_path_length(as_graph(network)))
    for source, target in product(range(network.nodes), repeat=2):
        assert len(network.channels_between(source, target)) == distance[source][target]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("line:5", nx.path_graph(5)),
        ("ring:6", nx.cycle_graph(6)),
        ("star:6", nx.star_graph(5)),
        ("complete:5", nx.complete_graph(5)),
        ("tree:15", nx.balanced_tree(2, 3)),
        ("tree:8", nx.balanced_tree(2, 3)),
        ("illiac:16", nx.circulant_graph(16, [1, 4])),
        ("hypercube:4", nx.hypercube_graph(4)),
        ("mesh:3x4", nx.grid_graph([3, 4])),
        ("torus:3x4x2", nx.grid_graph([3, 4, 2], periodic=True)),
        ("cube:k=3,d=3", nx.grid_graph([3, 3, 3], periodic=True)),
        ("flattened-butterfly:3x4", nx.cartesian_product(*map(nx.complete_graph, (3, 4)))),
    ],
)
def test_networks_are_the_graphs_that_networkx_builds(spec, expected):
    assert nx.is_isomorphic(as_graph(build(spec)), nx.MultiGraph(expected))


def test_a_graph_routes_alike_however_few_searches_it_may_keep(monkeypatch):
    links = [any_graph.Link(*ends) for ends in nx.barabasi_albert_graph(30, 2, seed=0).edges]
    labels = [str(node) for node in range(30)]
    roomy = any_graph.Graph("roomy", labels, 30, links)
    monkeypatch.setattr(any_graph, "SEARCH_BUDGET", 70)
    cramped = any_graph.Graph("cramped", labels, 30, links)

    assert_routes_are_paths(cramped)
    assert all(cramped.path(*pair) == roomy.path(*pair) for pair in product(range(30), repeat=2))


def test_a_mesh_routes_along_the_row_and_then_the_column():
    assert build("mesh:3x4").path(0, 10) == [0, 1, 2, 6, 10]


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("needed", [1, 2, 3, 17, 64, 1000, 3_000_000])
def test_a_bare_name_is_sized_to_fit_and_its_full_name_rebuilds_it(name, needed):
    network = build(name, needed)
    assert needed <= network.nodes <= max(24, 3 * needed)
    assert build(network.name).channels == network.channels


def test_a_full_fat_tree_carries_every_shift_without_sharing_a_channel():
    network = build("fat-tree:54,radix=6")
    for shift in range(54):
        used = [c for i in range(54) for c in network.channels_between(i, (i + shift) % 54)]
        assert len(used) == len(set(used))


def test_an_oversubscribed_leaf_has_fewer_uplinks_than_nodes():
    graph = as_graph(build("fat-tree:24,radix=8,oversubscription=3"))
    assert sorted(other < 24 for other in graph[24]) == [False] * 2 + [True] * 6


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("torrus:4x4", "did you mean 'torus'"),
        ("ring:3", "too small: it has 3 nodes, and 4 are needed"),
        ("hypercube:90", "limit of 16,777,216 nodes"),
        ("mesh:99999x99999", "limit of 16,777,216 nodes"),
        ("line:" + "9" * 5000, "limit of 16,777,216 nodes"),
        ("mesh:0x4", "at least one node"),
        ("ring:-4", "write ring:P"),
        ("ring:4x4", "write ring:P"),
        ("omega:12", "power of two"),
        ("illiac:12", "a square"),
        ("fat-tree:radx=8", "did you mean 'radix'"),
        ("fat-tree:radix=2", "radix must be"),
        ("fat-tree:oversubscription=9", "from 1 to 3"),
    ],
)
def test_a_wrong_name_or_size_is_refused_with_its_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        build(spec, 4)

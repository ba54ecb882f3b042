import random
from itertools import combinations, product
from math import comb, isqrt, log2

import networkx as nx
import pytest
from small_networks import SMALL, as_graph

from dryrank.analysis.network import search
from dryrank.analysis.network.formulas import Metric, formulas
from dryrank.analysis.network.metrics import measure
from dryrank.machine.topologies.catalogue import build
from dryrank.machine.topologies.graph import Graph, Link
from dryrank.machine.topologies.switched import Dragonfly, Fabric, FatTree

TABLE = ("diameter", "bisection_width", "arc_connectivity", "links")
GRAPHS = [n for n in map(build, SMALL) if n.nodes > 1 and not isinstance(n, Fabric)]
GRAPHS += [FatTree("two ports", 8, [(2, 2, 1), (4, 1, 2)]), Dragonfly("xc", (3, 2, 2, 1))]


def values(spec, names=TABLE):
    metrics = measure(build(spec))
    assert {metrics[name].quality for name in names} == {"exact"}
    return tuple(metrics[name].value for name in names)


def brute_force_bisection(network, weight=lambda channel: 1):
    p, links = network.nodes, [(one, other, weight(c)) for c, one, other in network.links()]
    return min(
        sum(w for one, other, w in links if (mask >> one ^ mask >> other) & 1)
        for half in combinations(range(p), p // 2)
        for switches in range(1 << network.switches)
        for mask in [sum(1 << node for node in half) | switches << p]
    )


def by_networkx(network):
    graph, p = as_graph(network), network.nodes
    distance = dict(nx.all_pairs_shortest_path_length(graph))
    distances = [distance[one][other] for one, other in combinations(range(p), 2)]
    flow = nx.Graph((*ends, {"capacity": graph.number_of_edges(*ends)}) for ends in graph.edges())
    routers = [d for vertex, d in graph.degree if vertex >= p or not network.switches]
    degrees = [d for _, d in graph.degree(range(p))]
    return {
        "links": graph.number_of_edges(),
        "degree": max(routers),
        "cost": sum(d * d for d in routers),
        "diameter": max(distances),
        "mean_distance": pytest.approx(sum(distances) / len(distances)),
        "arc_connectivity": 1
        if min(degrees) == 1
        else min(nx.minimum_cut_value(flow, 0, node) for node in range(1, p)),
    }


def as_file(network):
    labels = [str(vertex) for vertex in range(network.nodes + network.switches)]
    return Graph("copy", labels, network.nodes, [Link(*ends) for _, *ends in network.links()])


@pytest.mark.parametrize("p", [16, 64, 1024, 2**20])
def test_the_textbook_table_holds(p):
    side, log = isqrt(p), int(log2(p))

    assert values(f"complete:{p}") == (1, p * p // 4, p - 1, p * (p - 1) // 2)
    assert values(f"star:{p}") == (2, 1, 1, p - 1)
    assert values(f"star:{p}", ["bisection_bandwidth"]) == (p // 2,)
    assert values(f"line:{p}") == (p - 1, 1, 1, p - 1)
    assert values(f"ring:{p}") == (p // 2, 2, 2, p)
    assert values(f"mesh:{side}x{side}") == (2 * (side - 1), side, 2, 2 * (p - side))
    assert values(f"torus:{side}x{side}") == (2 * (side // 2), 2 * side, 4, 2 * p)
    assert values(f"illiac:{p}") == (side - 1, 2 * side, 4, 2 * p)
    assert values(f"hypercube:{log}") == (log, p // 2, log, p * log // 2)
    assert values(f"tree:{p - 1}") == (2 * (log - 1), 1, 1, p - 2)
    assert values(f"crossbar:{p}", [*TABLE, "cost"]) == (1, p, 1, p * p, p * p)
    assert values(f"omega:{p}", [*TABLE, "switches"]) == (log, p // 2, 1, p * log, p // 2 * log)
    assert values(f"line:{p}", ["mean_distance"])[0] == pytest.approx(p / 3, rel=0.07)
    assert values(f"ring:{p}", ["mean_distance"])[0] == pytest.approx(p / 4, rel=0.07)


@pytest.mark.parametrize(("k", "d"), [(4, 3), (6, 2), (10, 6)])
def test_a_k_ary_cube_with_even_sides_follows_its_formulas(k, d):
    assert values(f"cube:k={k},d={d}") == (d * (k // 2), 2 * k ** (d - 1), 2 * d, d * k**d)


def test_a_3_ary_3_cube_has_a_bisection_of_26():
    assert values("cube:k=3,d=3", ["bisection_width"]) == (26,)
    assert measure(as_file(build("cube:k=3,d=3")))["bisection_width"] == Metric(26)


@pytest.mark.parametrize("network", GRAPHS, ids=repr)
def test_metrics_equal_those_of_networkx(network):
    metrics = measure(network)
    for name, expected in by_networkx(network).items():
        assert metrics[name][:2] == (expected, "exact"), name


@pytest.mark.parametrize("network", GRAPHS, ids=repr)
def test_formulas_agree_with_a_search_of_the_same_graph(network):
    searched = measure(as_file(network))
    for name, (value, quality, note) in formulas(network).items():
        found = searched[name]
        if quality == found.quality == "exact" and not note:
            assert value == pytest.approx(found.value), name
        elif "exact" in (quality, found.quality) and found.value is not None and not note:
            assert value <= found.value if quality == "exact" else value >= found.value, name


@pytest.mark.parametrize(
    "network",
    [
        n
        for n in GRAPHS
        if comb(n.nodes, n.nodes // 2) << n.switches < 3000 and "star" not in n.name
    ],
    ids=repr,
)
def test_bisection_equals_brute_force(network):
    assert measure(network)["bisection_width"] == Metric(brute_force_bisection(network))


@pytest.mark.parametrize("seed", range(12))
def test_random_graphs_with_unequal_links_match_networkx_and_brute_force(seed):
    draw = random.Random(seed)
    size, switches = draw.randint(5, 10), draw.randint(0, 2)
    ends = [(draw.randrange(vertex), vertex) for vertex in range(1, size)]
    ends += [draw.sample(range(size), 2) for _ in range(draw.choice([0, 4, 20]))]
    links = [Link(*pair, draw.choice([0.5, 1, 4])) for pair in ends]
    network = Graph("random", [str(vertex) for vertex in range(size)], size - switches, links)

    metrics, expected = measure(network), by_networkx(network)

    for name in ("links", "diameter", "mean_distance", "arc_connectivity"):
        assert metrics[name][:2] == (expected[name], "exact")
    assert metrics["bisection_width"] == Metric(brute_force_bisection(network))
    assert metrics["bisection_bandwidth"] == Metric(brute_force_bisection(network, network.width))
    distance = dict(nx.all_pairs_shortest_path_length(as_graph(network)))
    for one, other in product(range(network.nodes), repeat=2):
        path = network.path(one, other)
        assert len(path) - 1 == len(network.channels_between(one, other)) == distance[one][other]


def test_a_regular_graph_need_not_be_symmetric():
    def symmetric(graph):
        labels = [str(node) for node in graph]
        network = Graph("g", labels, len(graph), [Link(*ends) for ends in graph.edges])
        return measure(network)["symmetric"]

    assert symmetric(nx.path_graph(100)) == Metric(False)
    assert symmetric(nx.petersen_graph()) == Metric(True)
    assert symmetric(nx.frucht_graph()) == Metric(False)


def test_a_search_cut_short_gives_bounds_and_says_so(monkeypatch):
    monkeypatch.setattr(search, "MAX_STEPS", 1)

    metrics = measure(as_file(build("torus:10x10")))

    assert metrics["diameter"][:2] == (10, "lower bound")
    assert metrics["mean_distance"].quality == "estimate"
    assert metrics["arc_connectivity"][:2] == (4, "upper bound")
    assert metrics["bisection_width"].quality == "upper bound"
    assert 20 <= metrics["bisection_width"].value <= 26


def test_one_node_has_nothing_to_cut():
    assert values("ring:1") == values("hypercube:0") == (0, 0, 0, 0)

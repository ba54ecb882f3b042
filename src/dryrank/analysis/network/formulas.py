"""What is known of each kind of network in closed form."""

from collections import Counter
from collections.abc import Mapping
from fractions import Fraction
from functools import cache, singledispatch
from math import ceil, comb, prod
from typing import Literal, NamedTuple

from dryrank.machine.topologies import direct, switched
from dryrank.machine.topologies.base import Topology


class Metric(NamedTuple):
    value: float | None
    quality: Literal["exact", "upper bound", "lower bound", "estimate", "unknown"] = "exact"
    note: str = ""


Metrics = dict[str, Metric]


def at_most(value: float, least: float = 0) -> Metric:
    """An upper bound, which is exact if it meets the lower one."""
    return Metric(value, "exact" if value <= least else "upper bound")


def _exact(**values: float) -> Metrics:
    return {name: Metric(value) for name, value in values.items()}


def _routers(degrees: Mapping[int, int]) -> Metrics:
    """Degree and cost, from how many routers or switches have each degree."""
    return _exact(
        degree=max(degree for degree, count in degrees.items() if count),
        cost=sum(count * degree**2 for degree, count in degrees.items()),
    )


@singledispatch
def formulas(network: Topology) -> Metrics:
    """The metrics that need no search, for a network of at least two nodes."""
    return _exact(links=network.channels // 2)


@formulas.register
def _grid(grid: direct.Grid) -> Metrics:
    p = grid.nodes
    rings = [side for side in grid.sides if grid.wraps and side > 2]
    lines = [side for side in grid.sides if side == 2 or (side > 2 and not grid.wraps)]
    degrees = Counter({2 * len(rings): prod(rings)})
    for side in lines:
        at_ends = Counter({degree + 1: 2 * count for degree, count in degrees.items()})
        degrees = at_ends + Counter({d + 2: (side - 2) * count for d, count in degrees.items()})
    mean = sum(Fraction(k * k // 4, k) for k in rings) + sum(
        Fraction(k * k - 1, 3 * k) for k in lines
    )
    return {
        **_routers(degrees),
        **_exact(
            links=sum(degree * count for degree, count in degrees.items()) // 2,
            diameter=grid.longest_route,
            mean_distance=float(mean * p / (p - 1)),
            arc_connectivity=min(degrees),
            symmetric=len(degrees) == 1,
        ),
        "bisection_width": _grid_bisection(rings, lines),
    }


def _grid_bisection(rings: list[int], lines: list[int]) -> Metric:
    """Cut across the longest side; if it is odd, cut the middle slice in the same way.

    That is optimal for meshes (Azizoğlu and Eğecioğlu) and tori (Arjona Aroca and Fernández
    Anta). Where rings mix with sides of 2, it is known to be so if one cut is enough.
    """
    axes = [(side, 2) for side in rings] + [(side, 1) for side in lines]
    axes.sort(key=lambda axis: -axis[0] / axis[1])
    width, section = 0, prod(rings + lines)
    for side, crossings in axes:
        section //= side
        width += crossings * section
        if side % 2 == 0:
            break
    proven = not rings or not lines or axes[0][0] % 2 == 0
    return Metric(width) if proven else at_most(width)


@formulas.register
def _flattened_butterfly(network: direct.FlattenedButterfly) -> Metrics:
    p, degree = network.nodes, sum(side - 1 for side in network.sides)
    # Lindsey's theorem: the best half fills the longest rows first.
    width, stride = 0, 1
    for side in sorted(network.sides, reverse=True):
        members, longer = divmod(p // 2 % (stride * side), stride)
        width += (stride - longer) * members * (side - members)
        width += longer * (members + 1) * (side - members - 1)
        stride *= side
    return _routers({degree: p}) | _exact(
        links=p * degree // 2,
        diameter=sum(side > 1 for side in network.sides),
        mean_distance=sum(p - p // side for side in network.sides) / (p - 1),
        bisection_width=width,
        arc_connectivity=degree,
        symmetric=True,
    )


@formulas.register
def _tree(tree: direct.Tree) -> Metrics:
    p = tree.nodes
    common = _exact(links=p - 1, arc_connectivity=1, symmetric=p == 2)
    if tree.children >= p - 1:
        note = f"by convention, the hub; in links it is {p // 2:,}" if p > 3 else ""
        return {
            **common,
            **_routers(Counter({1: p - 1}) + Counter({p - 1: 1})),
            **_exact(diameter=min(2, p - 1), mean_distance=2 * (p - 1) / p),
            "bisection_width": Metric(1, note=note),
            "bisection_bandwidth": Metric(p // 2),
        }
    depth, subtrees = p.bit_length() - 1, _subtree_sizes(p)
    return {
        **common,
        **_routers({1: (p + 1) // 2, 2: 2 - p % 2, 3: (p - 1) // 2 - 1}),
        **_exact(
            diameter=2 * depth - (p < 3 << (depth - 1)),
            mean_distance=sum(n * size * (p - size) for size, n in subtrees.items()) / comb(p, 2),
        ),
        "bisection_width": at_most(1 if {p // 2, p - p // 2} & set(subtrees) else depth, 1),
    }


@cache
def _subtree_sizes(nodes: int) -> Counter[int]:
    """How many subtrees of each size a complete binary tree has."""
    if nodes < 2:
        return Counter({1: nodes})
    half = 1 << (nodes.bit_length() - 2)
    left = min(nodes - half, 2 * half - 1)
    return Counter([nodes]) + _subtree_sizes(left) + _subtree_sizes(nodes - 1 - left)


@formulas.register
def _illiac(network: direct.Illiac) -> Metrics:
    p, side = network.nodes, network.side
    total = sum(d * (4 * min(d, side - d) - (2 * d == side)) for d in range(side))
    return {
        **_routers({4: p}),
        **_exact(links=2 * p, diameter=side - 1, mean_distance=total / (p - 1)),
        **_exact(arc_connectivity=4, symmetric=True),
        "bisection_width": at_most(2 * side + 2) if side % 2 else Metric(2 * side),
    }


@formulas.register
def _cycles(network: direct.CubeConnectedCycles) -> Metrics:
    d = network.dimension
    return _routers({3: network.nodes}) | _exact(
        links=3 * network.nodes // 2,
        diameter=6 if d == 3 else 2 * d + d // 2 - 2,
        bisection_width=1 << (d - 1),
        arc_connectivity=3,
        symmetric=True,
    )


@formulas.register
def _shuffle_exchange(network: direct.ShuffleExchange) -> Metrics:
    p, alternating = network.nodes, 0 if network.bits % 2 else 2
    return {
        **_routers({1: 2, 2: alternating, 3: p - 2 - alternating}),
        **_exact(links=(3 * p - alternating) // 2 - 2, diameter=2 * network.bits - 1),
        **_exact(arc_connectivity=1, symmetric=p == 2),
        "bisection_width": at_most(p // 2, 1),
    }


@formulas.register
def _fat_tree(tree: switched.FatTree) -> Metrics:
    p = tree.nodes
    degrees: Counter[int] = Counter()
    spans: list[int] = []  # by height: the nodes of a subtree
    exits: list[int] = []  # and the fewest links that cut it off
    for height, (children, _, cables) in enumerate(tree.levels):
        uplinks = tree.uplinks[height + 1] if height + 1 < len(tree.levels) else 0
        full, rest = divmod(-(-p // tree.spans[height]), children)
        degrees[children * cables + uplinks] += full * tree.tops[height + 1]
        degrees[rest * cables + uplinks] += bool(rest) * tree.tops[height + 1]
        if tree.spans[height] < p:
            own = tree.tops[height] * tree.uplinks[height]
            exits.append(min(own, exits[-1] * tree.levels[height - 1][0]) if height else own)
            spans.append(tree.spans[height])
    apart = sum(comb(p, 2) - p // span * comb(span, 2) - comb(p % span, 2) for span in spans)
    # Above: cut whole subtrees off. Below: traffic between the halves, spread over all uplinks.
    width, rest = 0, p // 2
    for span, links in zip(spans[::-1], exits[::-1], strict=True):
        width, rest = width + rest // span * links, rest % span
    least = ceil(p // 2 * min(map(Fraction, exits, spans)))
    return {
        **_routers(degrees),
        **_exact(links=tree.channels // 2, diameter=2 * len(spans)),
        **_exact(mean_distance=2 * apart / comb(p, 2), symmetric=p % spans[-1] == 0),
        "arc_connectivity": at_most(min(exits), 1),
        "bisection_width": at_most(width, least),
    }


@formulas.register
def _dragonfly(network: switched.Dragonfly) -> Metrics:
    p, groups, routers = network.nodes, network.groups, network.groups * network.per_group
    local = network.rows + network.columns - 2
    each, extra = divmod((groups - 1) * network.cables, network.per_group)
    degree = network.per_router + local + each
    across = groups * groups // 4 * network.cables
    stragglers = p // groups // 2 if groups % 2 else 0  # half of the middle group's nodes
    return {
        **_routers({degree: routers - groups * extra, degree + 1: groups * extra}),
        "links": Metric(p + routers * local // 2 + comb(groups, 2) * network.cables),
        "arc_connectivity": Metric(1),
        "diameter": at_most(network.longest_route, 2),
        "bisection_width": at_most(min(p // 2, across + stragglers), 1),
        "bisection_bandwidth": at_most(min(p // 2, across * network.global_width + stragglers)),
    }


@formulas.register
def _backbone(network: switched.Backbone) -> Metrics:
    p = network.nodes
    return _routers({p: 1}) | _exact(
        links=p + 1,
        diameter=3,
        mean_distance=3,
        bisection_width=1,
        bisection_bandwidth=min(p // 2, network.shared_width),
        arc_connectivity=1,
        symmetric=True,
    )


def _fabric(network: switched.Fabric, **values: float) -> Metrics:
    hops = network.longest_route
    return _exact(mean_distance=hops, arc_connectivity=1, symmetric=True, **values) | {
        "diameter": Metric(hops, note="counts switches")
    }


@formulas.register
def _bus(bus: switched.Bus) -> Metrics:
    return _fabric(bus, links=1, degree=1, cost=bus.nodes, bisection_width=1, switches=0) | {
        "diameter": Metric(1)
    }


@formulas.register
def _crossbar(crossbar: switched.Crossbar) -> Metrics:
    p = crossbar.nodes
    return _fabric(crossbar, degree=p, cost=p * p, bisection_width=p) | {
        "links": Metric(p * p, note="counts crosspoints"),
        "bisection_bandwidth": Metric(p // 2, note="limited by the nodes' ports"),
    }


@formulas.register
def _multistage(network: switched.Multistage) -> Metrics:
    p = network.nodes
    return _fabric(
        network,
        links=p * network.stages,
        degree=2,
        cost=4 * network.switches,
        bisection_width=p // 2,
    )

"""From `name[:size][,option=value...]` to a network."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import isqrt, prod

from dryrank.errors import InputError, unknown
from dryrank.machine.topologies import direct, switched
from dryrank.machine.topologies.base import MAX_NODES, Topology

MAX_DIMENSIONS = MAX_NODES.bit_length() - 1
MAX_CABLES = 1 << 32


@dataclass(frozen=True)
class Request:
    """The size as written, which may be empty; the nodes needed, if known; the options."""

    name: str
    size: tuple[int, ...]
    needed: int | None
    options: Mapping[str, float]

    def count(self) -> int:
        """The number of nodes asked for, or else needed."""
        if len(self.size) > 1:
            raise InputError(f"write {KINDS[self.name].usage}")
        if self.size:
            return within_limit(self.size[0])
        if self.needed is None:
            raise InputError(f"it needs a size, as in {KINDS[self.name].usage}")
        return within_limit(self.needed)

    def exponent(self) -> int:
        """The logarithm of a node count that must be a power of two, at least 2."""
        count = self.count()
        exponent = max(1, (count - 1).bit_length())
        if self.size and count != 1 << exponent:
            raise InputError(f"the number of nodes must be a power of two, such as {1 << exponent}")
        return exponent

    def dimension(self, nodes_at: Callable[[int], int], least: int) -> int:
        """The dimension asked for, or else the smallest that has the nodes needed."""
        if self.size:
            dimension = self.count()
        else:
            fitting = range(least, MAX_DIMENSIONS + 1)
            dimension = next(d for d in fitting if nodes_at(d) >= self.count())
        if dimension < least:
            raise InputError(f"the dimension must be at least {least}")
        if dimension > MAX_DIMENSIONS or nodes_at(dimension) > MAX_NODES:
            raise InputError(f"dimension {dimension} passes the limit of {MAX_NODES:,} nodes")
        return dimension

    def sides(self) -> tuple[int, ...]:
        """The sides as written, or else the two most nearly equal that make up the count."""
        if len(self.size) > 1:
            if len(self.size) > MAX_DIMENSIONS:
                raise InputError(f"the limit is {MAX_DIMENSIONS} dimensions")
            within_limit(prod(self.size))
            return self.size
        count = self.count()
        rows = next(rows for rows in range(isqrt(count), 0, -1) if count % rows == 0)
        if not self.size and count > 4 * rows * rows:
            rows = isqrt(count)  # A few idle nodes are better than a long thin strip.
        return rows, -(-count // rows)

    def whole(self, option: str, default: int, least: int = 1) -> int:
        value = self.options.get(option, default)
        if not least <= value <= MAX_NODES or value != int(value):
            raise InputError(f"{option} must be a whole number from {least} to {MAX_NODES:,}")
        return int(value)


def within_limit(nodes: int) -> int:
    if nodes < 1:
        raise InputError("a network needs at least one node")
    if nodes > MAX_NODES:
        raise InputError(f"it passes the limit of {MAX_NODES:,} nodes")
    return nodes


def _named(name: str, sides: tuple[int, ...]) -> str:
    return f"{name}:{'x'.join(map(str, sides))}"


def _row(request: Request) -> Topology:
    sides = (request.count(),)
    return direct.Grid(_named(request.name, sides), sides, request.name == "ring")


def _grid(request: Request) -> Topology:
    sides = request.sides()
    return direct.Grid(_named(request.name, sides), sides, request.name == "torus")


def _cube(request: Request) -> Topology:
    dimensions = request.whole("d", 3)
    if dimensions > MAX_DIMENSIONS:
        raise InputError(f"the limit is {MAX_DIMENSIONS} dimensions")
    if "k" in request.options:
        side = request.whole("k", 1)
    else:
        side = round(request.count() ** (1 / dimensions))
        side += side**dimensions < request.count()
    if request.size and side**dimensions != request.count():
        raise InputError(f"{request.count()} nodes do not make a cube of {dimensions} dimensions")
    return (
        _grid(Request("torus", (side,) * dimensions, None, {})) if dimensions > 1 else _ring(side)
    )


def _ring(nodes: int) -> Topology:
    return _row(Request("ring", (nodes,), None, {}))


def _hypercube(request: Request) -> Topology:
    if request.size == (0,):
        return direct.Hypercube(0)
    return direct.Hypercube(request.dimension(lambda d: 1 << d, 0))


def _cycles(request: Request) -> Topology:
    return direct.CubeConnectedCycles(request.dimension(lambda d: d << d, 3))


def _complete(request: Request) -> Topology:
    return direct.FlattenedButterfly(f"complete:{request.count()}", (request.count(),))


def _flattened_butterfly(request: Request) -> Topology:
    return direct.FlattenedButterfly(_named(request.name, request.sides()), request.sides())


def _illiac(request: Request) -> Topology:
    side = isqrt(request.count() - 1) + 1
    if request.size and side * side != request.count():
        raise InputError(f"the number of nodes must be a square, such as {side * side}")
    if side < 3:  # i ± 1 and i ± side are then all the other nodes.
        return direct.FlattenedButterfly(f"illiac:{side * side}", (side * side,))
    return direct.Illiac(side)


def _star(request: Request) -> Topology:
    return direct.Tree(f"star:{request.count()}", request.count(), request.count())


def _binary_tree(request: Request) -> Topology:
    return direct.Tree(f"binary-tree:{request.count()}", request.count(), 2)


def _leaf_tree(request: Request) -> Topology:
    nodes = request.count()
    levels = [(2, 1, 1)] * max(1, (nodes - 1).bit_length())
    return switched.FatTree(f"leaf-tree:{nodes}", nodes, levels)


def _tree(request: Request) -> Topology:
    full = request.size and (request.count() + 1).bit_count() == 1
    return _binary_tree(request) if full else _leaf_tree(request)


def _fat_tree(request: Request) -> Topology:
    nodes, radix = request.count(), request.whole("radix", 4, least=4)
    ratio = request.options.get("oversubscription", 1.0)
    if not 1 <= ratio <= radix - 1:
        raise InputError(f"with radix {radix}, oversubscription must be from 1 to {radix - 1}")
    # Only the leaves are oversubscribed. The top switches turn all their ports downwards.
    up = max(1, round(radix / (1 + ratio)))
    down = min(radix - up, round(up * ratio))
    levels, subtrees, parents = [], nodes, 1
    while subtrees > radix:
        levels.append((down, parents, 1))
        subtrees, parents = -(-subtrees // down), up
        down = up = radix // 2
    levels.append((subtrees, parents, 1))
    name = f"fat-tree:{nodes},radix={radix}" + (f",oversubscription={ratio:g}" if ratio > 1 else "")
    return switched.FatTree(name, nodes, levels)


def _clos(request: Request) -> Topology:
    if len(request.size) == 2:
        leaves, per_leaf = request.sides()
        nodes = leaves * per_leaf
    else:
        nodes = request.count()
        per_leaf = isqrt(nodes - 1) + 1
        leaves = -(-nodes // per_leaf)
    spines = request.whole("spines", per_leaf)
    if leaves * spines > MAX_CABLES:
        raise InputError(f"it passes the limit of {MAX_CABLES:,} links")
    size = f"{leaves}x{per_leaf}" if leaves * per_leaf == nodes else nodes
    levels = [(per_leaf, 1, 1), (leaves, spines, 1)]
    return switched.FatTree(f"clos:{size},spines={spines}", nodes, levels)


def _dragonfly(request: Request) -> Topology:
    if len(request.size) == 3:
        groups, routers, per_router = request.sides()
    else:
        # Kim and Dally's balance: twice as many routers in a group as nodes on a router.
        count = request.count()
        balanced = next(p for p in range(1, count + 1) if 2 * p * p * (2 * p * p + 1) >= count)
        per_router = request.whole("nodes_per_router", balanced)
        routers = request.whole("routers", 2 * per_router)
        groups = -(-count // (routers * per_router))
        nodes = within_limit(groups * routers * per_router)
        if request.size and nodes != count:
            raise InputError(f"{count} nodes do not fill whole groups; {nodes} do")
    if len(request.size) == 3 and {"routers", "nodes_per_router"} & set(request.options):
        raise InputError("GxRxN already gives routers and nodes_per_router")
    cables = request.whole("cables", 1)
    if groups * groups * cables > MAX_CABLES:
        raise InputError(f"it passes the limit of {MAX_CABLES:,} links")
    name = _named("dragonfly", (groups, routers, per_router))
    name += f",cables={cables}" if cables > 1 else ""
    return switched.Dragonfly(name, (groups, 1, routers, per_router), cables)


@dataclass(frozen=True)
class Kind:
    usage: str
    make: Callable[[Request], Topology]
    options: tuple[str, ...] = ()


KINDS = {
    kind.usage.partition(":")[0]: kind
    for kind in [
        Kind("line:P", _row),
        Kind("ring:P", _row),
        Kind("mesh:AxB", _grid),
        Kind("torus:AxBxC", _grid),
        Kind("cube:k=K,d=D", _cube, ("k", "d")),
        Kind("hypercube:D", _hypercube),
        Kind("complete:P", _complete),
        Kind("star:P", _star),
        Kind("illiac:P", _illiac),
        Kind("tree:P", _tree),
        Kind("binary-tree:P", _binary_tree),
        Kind("leaf-tree:P", _leaf_tree),
        Kind("fat-tree:P", _fat_tree, ("radix", "oversubscription")),
        Kind("clos:LxN", _clos, ("spines",)),
        Kind("dragonfly:GxRxN", _dragonfly, ("routers", "nodes_per_router", "cables")),
        Kind("bus:P", lambda request: switched.Bus(request.count())),
        Kind("crossbar:P", lambda request: switched.Crossbar(request.count())),
        Kind("omega:P", lambda request: switched.Omega(request.exponent())),
        Kind("butterfly:P", lambda request: switched.Butterfly(request.exponent())),
        Kind("flattened-butterfly:AxB", _flattened_butterfly),
        Kind("cube-connected-cycles:D", _cycles),
        Kind("shuffle-exchange:P", lambda request: direct.ShuffleExchange(request.exponent())),
    ]
}
_ALIASES = {"ccc": "cube-connected-cycles", "fattree": "fat-tree", "linear-array": "line"}


def _split(spec: str) -> tuple[str, list[str]]:
    name, *parts = [part.strip() for part in re.split("[:,]", spec.lower())]
    name = name.replace("_", "-")
    return _ALIASES.get(name, name), parts


def is_topology(spec: str) -> bool:
    """Whether the text names a kind of network, rightly sized or not."""
    return _split(spec)[0] in KINDS


def is_sized_to_fit(spec: str) -> bool:
    return is_topology(spec) and not _parse(*_split(spec), None).size


def build(spec: str, needed: int | None = None) -> Topology:
    """The network that `spec` names. Without a size, it is made to fit the nodes `needed`.

    >>> build("torus", 12)
    <Grid torus:3x4>
    >>> build("fat-tree:radix=40,oversubscription=3", 1000).switches
    44
    """
    name, parts = _split(spec)
    if name not in KINDS:
        raise unknown("topology", name, KINDS)
    try:
        topology = KINDS[name].make(_parse(name, parts, needed))
    except InputError as error:
        raise InputError(f"topology {spec[:80]!r}: {error}") from None
    require_nodes(topology, needed)
    return topology


def require_nodes(topology: Topology, needed: int | None) -> None:
    if needed is not None and topology.nodes < needed:
        raise InputError(
            f"the network {topology.name} is too small: "
            f"it has {topology.nodes:,} node{'s' * (topology.nodes > 1)}, and {needed:,} are needed"
        )


def _parse(name: str, parts: list[str], needed: int | None) -> Request:
    kind = KINDS[name]
    size: tuple[int, ...] = ()
    options = {}
    for part in parts:
        key, equals, value = (text.strip() for text in part.partition("="))
        if equals:
            if key not in kind.options:
                raise unknown(f"option of {name}", key, kind.options)
            if not re.fullmatch(r"\d+(\.\d+)?", value):
                raise InputError(f"{key} must be a positive number")
            options[key] = float(value)
        elif size or not re.fullmatch(r"\d+([x×]\d+)*", part):
            raise InputError(f"write {kind.usage}, with whole numbers for the capitals")
        else:
            size = tuple(int(min(float(side), 2 * MAX_NODES)) for side in re.split("[x×]", part))
    return Request(name, size, needed, options)

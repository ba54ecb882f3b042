"""Place one network's nodes on another's, and route its links there."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import prod

from dryrank.analysis.network.traffic import find_nodes, routes
from dryrank.errors import InputError, unknown
from dryrank.machine.topologies.base import Topology
from dryrank.machine.topologies.direct import Grid, Lattice

MAX_NODES = 1 << 20
MAX_GUEST_CHANNELS = 1 << 23

Sides = Sequence[int]


@dataclass(frozen=True)
class Embedding:
    guest: Topology
    method: str
    mapping: Sequence[int]  # the host's node, by the guest's
    loads: Counter[int]  # guest links, by the even channel of the host's link
    congestion: int
    dilation: int
    expansion: float


def embed(guest: Topology, host: Topology, method: str | None = None) -> Embedding:
    """Use a method of `METHODS` or a list of host nodes; by default, the best method that fits."""
    if guest.switches:
        raise InputError(f"{guest.name} has switches; only a direct network can be embedded")
    if guest.nodes > host.nodes:
        raise InputError(f"{guest.name} has more nodes than {host.name}, which has {host.nodes:,}")
    if host.nodes > MAX_NODES or guest.channels > MAX_GUEST_CHANNELS:
        raise InputError(
            f"an embedding is limited to {MAX_NODES:,} nodes and {MAX_GUEST_CHANNELS // 2:,} links"
        )
    if method is not None and "," in method:
        return _judge(guest, host, "given", _listed(method, guest, host))
    if method is not None and method not in METHODS:
        raise unknown("mapping", method, METHODS)
    found = []
    for name in [method] if method else METHODS:
        if mapping := METHODS[name](guest, host):
            found.append(_judge(guest, host, name, mapping))
            if max(found[-1].dilation, found[-1].congestion) <= 1:
                break
    if not found:
        raise InputError(f"the {method} mapping cannot place {guest.name} on {host.name}")
    return min(found, key=lambda embedding: (embedding.dilation, embedding.congestion))


def _listed(text: str, guest: Topology, host: Topology) -> list[int]:
    mapping = find_nodes(host, text.split(","))
    if not len(mapping) == len(set(mapping)) == guest.nodes:
        raise InputError(f"the mapping must list {guest.nodes:,} different nodes of {host.name}")
    return mapping


def _judge(guest: Topology, host: Topology, method: str, mapping: Sequence[int]) -> Embedding:
    loads: Counter[int] = Counter()
    dilation = 0
    for route in routes(host, [(mapping[one], mapping[other]) for _, one, other in guest.links()]):
        loads.update([channel & ~1 for channel in route])
        dilation = max(dilation, len(route))
    congestion = max(loads.values(), default=0)
    return Embedding(guest, method, mapping, loads, congestion, dilation, host.nodes / guest.nodes)


def gray_code(sides: Sides) -> list[int]:
    """A grid's nodes, each a step from the one before: every other row is reflected.

    >>> gray_code([2, 2, 2])
    [0, 1, 3, 2, 6, 7, 5, 4]
    """
    code = [0]
    for side in reversed(sides):
        code = [row * len(code) + n for row in range(side) for n in code[:: -1 if row % 2 else 1]]
    return code


def _sides(network: Topology) -> list[int]:
    """The sides above 1; a network that has none counts as one row."""
    sides = network.sides if isinstance(network, Lattice) else (network.nodes,)
    return [side for side in sides if side > 1]


def _combine(codes: Sequence[Sequence[int]], sizes: Sides) -> list[int]:
    """The mapping that treats each coordinate separately, into blocks of these sizes."""
    mapping = [0]
    for code, size in zip(codes, sizes, strict=True):
        mapping = [slower * size + position for slower in mapping for position in code]
    return mapping


def _along_gray_codes(few: Sides, many: Sides, closed: bool) -> list[int] | None:
    """Lay each of a few long sides along the Gray code of several of the many short ones."""
    codes, sizes, spare = [], [], list(many)
    for side in reversed(few):
        group: list[int] = []
        while prod(group) < side:
            if not spare:
                return None
            group.insert(0, spare.pop())
        code = gray_code(group)
        # A binary code's halves mirror each other, so an even ring closes without its middle.
        skip = side // 2 if closed and group[0] == 2 else side
        codes.append(code[:skip] + code[len(code) - side + skip :])
        sizes.append(len(code))
    return _combine(codes[::-1], sizes[::-1])


def _gray(guest: Topology, host: Topology) -> Sequence[int] | None:
    if not isinstance(host, Lattice):
        return None
    if len(_sides(guest)) <= len(_sides(host)):
        closed = isinstance(guest, Grid) and guest.wraps
        return _along_gray_codes(_sides(guest), _sides(host), closed)
    inverse = _along_gray_codes(_sides(host), _sides(guest), closed=False)
    return sorted(range(len(inverse)), key=inverse.__getitem__) if inverse else None


def _tour(sides: Sides) -> list[int]:
    """Snake through all columns but the first, and come home along that one."""
    if len(sides) < 2:
        return list(range(prod(sides)))
    width = prod(sides[1:])
    rows, columns = [row * width for row in range(sides[0])], _tour(sides[1:])
    if len(rows) % 2 and len(columns) % 2 == 0:  # An even number of turns needs no wrapping link.
        rows, columns = columns, rows
    out = [r + c for turn, r in enumerate(rows) for c in columns[1:][:: -1 if turn % 2 else 1]]
    return out + [row + columns[0] for row in reversed(rows)]


def _cycle(guest: Topology, host: Topology) -> Sequence[int] | None:
    fits = isinstance(host, Lattice) and guest.nodes == host.nodes
    return _tour(_sides(host)) if fits else None


def _folded(guest: Topology, host: Topology) -> Sequence[int] | None:
    """Interleave the two halves of every ring, so that no link has to wrap."""
    sides = _sides(guest)
    codes = [[min(2 * i, 2 * (side - i) - 1) for i in range(side)] for side in sides]
    folded = _combine(codes, sides)
    straight = _along_gray_codes(sides, _sides(host), closed=False)
    return [straight[node] for node in folded] if straight else None


METHODS: dict[str, Callable[[Topology, Topology], Sequence[int] | None]] = {
    "gray": _gray,
    "identity": lambda guest, host: range(guest.nodes),
    "cycle": _cycle,
    "folded": _folded,
}

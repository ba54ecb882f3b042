"""Turn settings into the `Platform` for one rank count."""

import os
from array import array
from bisect import bisect_right
from math import inf

from dryrank.errors import InputError
from dryrank.machine.platform import Factors, LogGP, Platform, Regime
from dryrank.machine.settings import Settings
from dryrank.machine.topologies import catalogue
from dryrank.machine.topologies.base import Topology

MAX_RANKS = 1 << 20
MAX_NODES = 1 << 22  # a network that is sized to fit may round its ranks up
SOCKET_BUFFER = 4 << 20  # Linux's largest, by default

# Keys that are fields of `Platform` under the same name.
_PLAIN = (
    *("model", "ts", "th", "latency", "receive_overhead", "call_overhead", "handshake", "combine"),
    *("local_latency", "switching", "packet_size", "packet_header", "packet_tw", "burst"),
    *("uplink_speed", "buffer_space", "offload", "cores_per_rank", "file_latency", "library"),
    *("holds_sender", "local_overhead", "copy", "flops", "in_order", "acknowledgements"),
    "pacing_loss",
    *("flit_size", "lanes", "jitter", "eager_ssend", "inject_limit", "progress", "rdma"),
    *("single_copy", "ranks_per_node", "memory", "stream_bandwidth"),
)


def check_ranks(ranks: int) -> None:
    if isinstance(ranks, bool) or not hasattr(ranks, "__index__") or ranks < 1:
        raise InputError(f"the number of ranks must be a whole number above zero, not {ranks!r}")
    if ranks > MAX_RANKS:
        raise InputError(f"{ranks:,} ranks are over the limit of {MAX_RANKS:,}")


def check_size(topology: Topology, ranks: int, per_node: int) -> None:
    """Refuse a network that cannot hold the ranks, or that is too large to simulate."""
    if topology.nodes > MAX_NODES:
        raise InputError(
            f"{topology.name} has {topology.nodes:,} nodes; a machine may have {MAX_NODES:,}"
        )
    if topology.nodes * per_node < ranks:
        raise InputError(
            f"{topology.name} is too small: its {topology.nodes:,} nodes hold "
            f"{topology.nodes * per_node:,} ranks at ranks_per_node={per_node}, not {ranks:,}"
        )


def build_platform(
    name: str, settings: Settings, topology: Topology, node_of: "array[int]", seed: int
) -> Platform:
    """The platform of these settings, with the ranks already placed on the topology."""
    get = settings.get
    tw = get("tw", _inverse(get("bandwidth")))
    eager_limit = get("eager_limit", get("S", Platform.eager_limit))
    used = len(set(node_of))
    named = settings.model != "links" or topology.name in (name, os.path.abspath(name))
    network = "" if named else f" of {topology.name}"
    caveat = f" ({get('caveat')})" if get("caveat") else ""
    return Platform(
        ranks=len(node_of),
        topology=topology,
        node_of=node_of,
        seed=seed,
        loggp=None if settings.model == "links" else LogGP(**{k: get(k, 0.0) for k in "LogGO"}),
        tw=tw,
        eager_limit=eager_limit,
        local_tw=_inverse(get("local_bandwidth")) or tw,
        memory_tw=_inverse(get("memory_bandwidth")),
        file_tw=_inverse(get("file_bandwidth")),
        message_gap=_inverse(get("message_rate")),
        half_duplex=get("duplex") == "half",
        fetch_limit=_fetch_limit(settings, eager_limit),
        regimes=_regimes(settings),
        link_speeds={
            ends: speed
            for ends, speed in _by_nodes(settings, "link_speeds", topology).items()
            if max(ends) < topology.nodes
        },
        speed_of=_rank_speeds(_by_nodes(settings, "node_speeds", topology), node_of),
        collectives=settings.table("collectives"),
        cost_factors=_cost_factors(settings),
        local_efficiency=sorted(settings.table("local_efficiency").items()),
        description=_describe(name, settings, topology, used),
        summary=f"{name}: {used:,} node{'s' * (used > 1)}{network}{caveat}",
        **{key: get(key) for key in _PLAIN if key in settings.texts},
    )


def _inverse(rate: float | None) -> float:
    return 1 / rate if rate else 0.0


def _fetch_limit(settings: Settings, eager_limit: int) -> float:
    """Over sockets Open MPI's sender waits for the match, and MPICH's fills the socket at once."""
    if settings.get("rdma", True):
        return inf
    return eager_limit if settings.get("library", "").startswith("openmpi") else SOCKET_BUFFER


def _cost_factors(settings: Settings) -> dict[str, dict[str, Factors]]:
    factors: dict[str, dict[str, Factors]] = {}
    for (operation, part), points in settings.table("cost_factors").items():
        factors.setdefault(operation, {})[part] = points
    return factors


def _regimes(settings: Settings) -> tuple[Regime, ...]:
    latencies, efficiencies = settings.table("extra_latency"), settings.table("efficiency")
    regimes = []
    latency, efficiency = 0.0, 1.0
    for size in sorted(latencies.keys() | efficiencies.keys()):
        latency, efficiency = latencies.get(size, latency), efficiencies.get(size, efficiency)
        regimes.append(Regime(size, latency, efficiency))
    return tuple(regimes)


def _by_nodes(settings: Settings, table: str, topology: Topology) -> dict[tuple[int, int], float]:
    """A machine that is sized to fit has the other nodes in larger runs."""
    entries = settings.table(table)
    may_grow = settings.model != "links" or catalogue.is_sized_to_fit(settings.get("topology"))
    for first, last in entries:
        if max(first, last) >= topology.nodes and not may_grow:
            raise InputError(
                f"{table} names node {max(first, last)}, "
                f"but the nodes of {topology.name} are 0 to {topology.nodes - 1}"
            )
    return entries


def _rank_speeds(
    ranges: dict[tuple[int, int], float], node_of: "array[int]"
) -> "array[float] | None":
    if not ranges:
        return None
    nodes = sorted(set(node_of))
    speeds = array("d", [1.0]) * len(nodes)
    for ends, speed in ranges.items():
        start, stop = bisect_right(nodes, min(ends) - 1), bisect_right(nodes, max(ends))
        speeds[start:stop] = array("d", [speed]) * (stop - start)
    speed_of_node = dict(zip(nodes, speeds, strict=True))
    return array("d", [speed_of_node[node] for node in node_of])


def _describe(name: str, settings: Settings, topology: Topology, used: int) -> dict[str, object]:
    defaults = ["library"] if "S" in settings.texts else ["library", "eager_limit"]
    description = {"name": name, **settings.values()}
    if settings.model == "links":
        description |= {"topology": topology.name, "nodes": topology.nodes}
        defaults += ["switching", "progress"]
    if settings.get("switching") == "packet":
        defaults += ["packet_size", "packet_header"]
    if settings.get("switching") == "wormhole":
        defaults += ["flit_size", "lanes"]
    description |= {key: settings.get(key, getattr(Platform, key)) for key in defaults}
    return description | {"ranks_per_node": settings.get("ranks_per_node", 1), "nodes_used": used}

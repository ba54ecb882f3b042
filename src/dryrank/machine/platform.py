"""A machine resolved for one rank count: plain numbers, in seconds and bytes."""

from array import array
from collections.abc import Mapping
from dataclasses import dataclass, field

from dryrank.machine.topologies.base import Topology


@dataclass(frozen=True, kw_only=True)
class LogGP:
    """The parameters of the `loggp` and `logp` machines; G and O are times per byte."""

    L: float
    o: float
    g: float
    G: float = 0.0
    O: float = 0.0  # noqa: E741


@dataclass(frozen=True, kw_only=True)
class Platform:
    """What the engine and the MPI layer read. Only `description` is meant for people."""

    ranks: int
    topology: Topology
    node_of: "array[int]"  # by rank, typecode "i"
    model: str = "links"  # or "loggp" or "logp", which read `loggp` and have no topology
    loggp: LogGP | None = None

    ts: float = 0.0  # holds the sender, per message
    th: float = 0.0  # per hop
    tw: float = 0.0  # per byte, on a link or a node's port
    receive_overhead: float = 0.0
    call_overhead: float = 0.0
    eager_limit: int = 16384  # S on `loggp`
    handshake: bool = False  # whether a rendezvous pays for a round trip
    local_latency: float = 0.0  # between ranks of one node
    local_tw: float = 0.0
    combine: float = 0.0  # per byte reduced

    cores_per_rank: int = 1
    file_latency: float = 0.0
    file_tw: float = 0.0  # per byte, shared by all ranks

    library: str = "textbook"  # whose rules choose collective algorithms: or "mpich", "openmpi"
    collectives: Mapping[str, str] = field(default_factory=dict)  # operation: algorithm
    description: Mapping[str, object] = field(default_factory=dict)  # the JSON `machine`

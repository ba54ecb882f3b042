"""Everything that was asked of one network."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dryrank.analysis.network.embedding import Embedding
from dryrank.analysis.network.formulas import Metrics
from dryrank.analysis.network.traffic import Pair, Traffic
from dryrank.machine.topologies.base import Topology


@dataclass
class Study:
    network: Topology
    bandwidth: float | None = None  # of a link of width 1, in bytes a second
    omissions: Sequence[str] = ()
    metrics: Metrics = field(default_factory=dict)
    route: Pair | None = None
    passing: tuple[int, int] | None = None  # permutations that pass, of all
    permutation: Traffic | None = None
    traffic: Traffic | None = None
    embedding: Embedding | None = None

    def loads(self) -> tuple[Mapping[int, float], str]:
        """What a picture should show on each channel, and what that counts."""
        if traffic := self.permutation or self.traffic:
            return traffic.loads, "messages one way"
        if self.embedding:
            return self.embedding.loads, f"links of {self.embedding.guest.name}"
        channels = self.network.channels_between(*self.route) if self.route else []
        return dict.fromkeys(channels, 1), "messages one way"

    def fields(self) -> dict[str, object]:
        """The JSON."""
        network = self.network
        fields: dict[str, object] = {"network": network.name}
        fields |= {name: metric.value for name, metric in self.metrics.items()}
        fields["link_bandwidth"] = self.bandwidth
        fields["quality"] = {name: metric.quality for name, metric in self.metrics.items()}
        fields["notes"] = [*self.notes()]
        if self.route:
            fields["route"] = {
                "hops": len(network.channels_between(*self.route)),
                "path": [network.label(vertex) for vertex in network.path(*self.route)],
            }
        if self.passing:
            fields["permutations"] = {"passing": self.passing[0], "all": self.passing[1]}
        for key, traffic in (("permutation", self.permutation), ("traffic", self.traffic)):
            if traffic:
                fields[key] = self._traffic_fields(traffic)
        if embedding := self.embedding:
            fields["embedding"] = {"guest": embedding.guest.name} | {
                key: getattr(embedding, key)
                for key in ("method", "congestion", "dilation", "expansion", "mapping")
            }
        return fields

    def notes(self) -> list[str]:
        noted = [(name.replace("_", " "), metric.note) for name, metric in self.metrics.items()]
        return [f"{name}: {note}" for name, note in noted if note] + [*self.omissions]

    def _traffic_fields(self, traffic: Traffic) -> dict[str, object]:
        keys = ("pattern", "messages", "blocks", "congestion", "half_duplex_congestion")
        fields = {key: getattr(traffic, key) for key in (*keys, "port_congestion", "slowdown")}
        fields["busiest"] = [
            {
                "channel": [self.network.label(end) for end in self.network.ends(channel)],
                "load": traffic.loads[channel],
                "messages": messages,
            }
            for channel, messages in traffic.busiest.items()
        ]
        return fields

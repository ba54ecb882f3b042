"""Congestion: messages that share links which a better placement would keep apart."""

from dryrank.machine.platform import Platform


def channel_speed(platform: Platform, channel: int) -> float:
    """As a multiple of the machine's link rate."""
    topology = platform.topology
    between_switches = min(topology.ends(channel)) >= topology.nodes
    return topology.width(channel) * (platform.uplink_speed if between_switches else 1.0)

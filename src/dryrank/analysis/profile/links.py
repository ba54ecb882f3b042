"""The links that a run kept busiest."""

from heapq import nlargest
from typing import NamedTuple

from dryrank.analysis.tracing.trace import Trace
from dryrank.machine.platform import Platform

MOST_LINKS = 10


class LinkLoad(NamedTuple):
    source: str
    target: str
    bytes: int
    utilization: float  # the share of the run for which its bytes keep it busy


def busiest_links(trace: Trace) -> list[LinkLoad]:
    platform, loads = trace.platform, trace.link_loads
    work = {c: load / channel_speed(platform, c) for c, load in sorted(loads.items()) if load}
    links = []
    for channel in nlargest(MOST_LINKS, work, key=work.__getitem__):
        source, target = map(platform.topology.label, platform.topology.ends(channel))
        busy = work[channel] * platform.tw / trace.time if trace.time else 0.0
        links.append(LinkLoad(source, target, loads[channel], busy))
    return links


def channel_speed(platform: Platform, channel: int) -> float:
    """As a multiple of the machine's link rate."""
    topology, speed = platform.topology, platform.uplink_speed
    if speed != 1 and min(topology.ends(channel)) < topology.nodes:
        speed = 1.0
    return topology.width(channel) * speed

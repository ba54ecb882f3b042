"""Which model carries a machine's messages."""

from dryrank.engine.cut_through import CutThrough
from dryrank.engine.network import Network
from dryrank.machine.platform import Platform


def network_model(platform: Platform) -> type[Network]:
    return CutThrough

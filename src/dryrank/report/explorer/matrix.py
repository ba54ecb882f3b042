"""How much each rank sends to each other."""

import numpy as np

from dryrank.analysis.tracing.trace import Trace
from dryrank.report.explorer.timeline import packed

MOST_CELLS = 128  # along an edge


def matrix_data(trace: Trace) -> dict[str, object]:
    messages = trace.messages
    ranks = max(trace.ranks, int(messages.source.max()) + 1, int(messages.target.max()) + 1)
    group = -(-ranks // MOST_CELLS)
    side = -(-ranks // group)
    cell = messages.source // group * side + messages.target // group
    return {
        "ranks": ranks,
        "group": group,
        "side": side,
        "bytes": packed(np.bincount(cell, messages.size, side * side), "f8"),
        "messages": packed(np.bincount(cell, minlength=side * side), "f8"),
    }

"""The most tasks of which none depends on another, however indirectly."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from dryrank.models.graphs.task_graph import TaskGraph


def largest_antichain(graph: TaskGraph) -> int:
    """By Dilworth's theorem, the fewest chains that cover the tasks.

    Start with a chain for each task. A unit of flow from the end of one task to the start of a
    descendant joins two chains. Flow may pass through tasks, which saves the transitive closure.
    """
    count = len(graph.names)
    starts, ends = np.arange(count), np.arange(count, 2 * count)
    source, sink = 2 * count, 2 * count + 1
    parents = np.array([parent for edges in graph.parents for parent in edges], dtype=int)
    children = np.repeat(starts, [len(edges) for edges in graph.parents])
    tails = np.concatenate([np.full(count, source), starts, starts, parents + count])
    heads = np.concatenate([ends, np.full(count, sink), ends, children])
    capacities = np.full(len(tails), count, dtype=np.int32)
    capacities[: 2 * count] = 1
    arcs = (tails.astype(np.int32), heads.astype(np.int32))
    network = csr_array((capacities, arcs), shape=(sink + 1, sink + 1))
    return count - int(maximum_flow(network, source, sink).flow_value)

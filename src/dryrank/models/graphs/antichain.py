"""The most tasks of which none depends on another, however indirectly.

By Dilworth's theorem that is the fewest chains that cover the tasks. Start with a chain for each
task: a unit of flow from the end of one task to the start of a descendant joins two chains. Flow
may pass through the tasks between, which saves building the transitive closure.
"""

from array import array

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_flow

from dryrank.models.graphs.task_graph import TaskGraph


def largest_antichain(graph: TaskGraph) -> int:
    """Join chains greedily, and let a maximum flow find the joins that this has missed.

    The greedy pass moves many chains at once. Left to itself, the flow would walk a long serial
    stretch once for each chain that passes through it.
    """
    count = len(graph.names)
    end_of, source, sink = count, 2 * count, 2 * count + 1  # a task's own number is its start
    arcs = array("i")  # what the greedy pass leaves possible: tail, head, capacity
    loose = [0] * count  # chains that have reached the task's end, and may go on
    unserved = [len(children) for children in graph.children]
    chains = 0
    for task in graph.order:
        taken = 0
        for parent in graph.parents[task]:
            unserved[parent] -= 1
            share = max(loose[parent] - unserved[parent], int(loose[parent] and not taken))
            loose[parent] -= share
            taken += share
            arcs.extend((end_of + parent, task, count, task, end_of + parent, share))
        loose[task] = max(taken, 1)
        chains += not taken
        arcs.extend((task, sink, not taken, task, end_of + task, count))
        arcs.extend((end_of + task, task, loose[task] - 1))
    for task in graph.order:
        arcs.extend((source, end_of + task, loose[task]))
    tails, heads, capacities = np.asarray(arcs).reshape(-1, 3).T
    network = csr_array((capacities, (tails, heads)), shape=(sink + 1, sink + 1))
    network.eliminate_zeros()
    return chains - int(maximum_flow(network, source, sink).flow_value)

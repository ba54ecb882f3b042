"""The cheapest cut that leaves half the nodes on each side; switches may go to either."""

from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

MAX_SPLITS = 700_000_000  # tried one by one: enough for 32 nodes
MAX_TREE_NODES = 20_000
MAX_SPECTRAL_NODES = 1_000

Vector = NDArray[np.float64]


def bisect(weights: Any, nodes: int) -> tuple[float, float]:
    """The best cut found in a symmetric sparse matrix of link weights, and a lower bound."""
    vertices = weights.shape[0]
    if weights.nnz == 2 * (vertices - 1) and nodes <= MAX_TREE_NODES:
        best = _tree_cut(weights, nodes)
    elif vertices <= 32 and comb(nodes, nodes // 2) << (vertices - nodes) <= MAX_SPLITS:
        best = _best_of_all(weights.toarray(), nodes)
    else:
        return _partitioned(weights, nodes), _spectral_bound(weights, nodes)
    return best, best


def _tree_cut(weights: Any, nodes: int) -> float:
    """From the leaves up, keep each subtree's cheapest cut with k nodes on its root's side."""
    order, parents = sparse.csgraph.breadth_first_order(weights, 0)
    costs = {v: np.array([np.inf, 0.0] if v < nodes else [0.0]) for v in order.tolist()}
    children = order[:0:-1]
    stems = weights[children, parents[children]]
    for child, parent, stem in zip(children, parents[children], stems, strict=True):
        below = costs.pop(child)
        short, long = sorted((np.minimum(below, below[::-1] + stem), costs[parent]), key=len)
        merged = costs[parent] = np.full(len(short) + len(long) - 1, np.inf)
        for k, cost in enumerate(short):
            np.minimum(merged[k : k + len(long)], long + cost, out=merged[k : k + len(long)])
    return float(min(costs[0][nodes // 2], costs[0][nodes - nodes // 2]))


def _best_of_all(weights: Vector, nodes: int) -> float:
    """Try every split. A cut is x·Lx, so two halves of x combine in one matrix product."""
    laplacian = np.diag(weights.sum(axis=1)) - weights
    size = len(weights)
    parts = np.arange(size // 2), np.arange(size // 2, size)
    choices = [np.arange(1 << len(part))[:, None] >> np.arange(len(part)) & 1 for part in parts]
    if nodes % 2 == 0:
        choices[0] = choices[0][::2]  # the halves are alike, so vertex 0 may stay where it is
    counts = [choice @ (part < nodes) for choice, part in zip(choices, parts, strict=True)]
    own = [
        ((choice @ laplacian[np.ix_(part, part)]) * choice).sum(axis=1)
        for choice, part in zip(choices, parts, strict=True)
    ]
    first = np.column_stack([choices[0] @ (2 * laplacian[np.ix_(*parts)]), np.ones(len(own[0]))])
    second = np.column_stack([choices[1], own[1]])
    best = np.inf
    for count in np.unique(counts[0]):
        rows, columns = np.flatnonzero(counts[0] == count), second[counts[1] == nodes // 2 - count]
        for start in range(0, len(rows) if len(columns) else 0, 64):
            block = rows[start : start + 64]
            best = min(best, ((first[block] @ columns.T).min(axis=1) + own[0][block]).min())
    return float(best)


def _partitioned(weights: Any, nodes: int) -> float:
    """The best of the nodes' own order and of METIS's partitions, made exactly even."""
    import pymetis

    is_node = np.arange(weights.shape[0]) < nodes
    laplacian = sparse.csr_array(sparse.csgraph.laplacian(weights))
    sides = [np.arange(len(is_node)) < nodes // 2]
    for seed in range(max(1, min(20, 200_000 // weights.nnz))):
        _, parts = pymetis.part_graph(
            2,
            pymetis.CSRAdjacency(weights.indptr.tolist(), weights.indices.tolist()),
            vweights=is_node.astype(int).tolist(),
            eweights=np.ceil(weights.data * (1000 / weights.data.max())).astype(int).tolist(),
            options=pymetis.Options(seed=seed, ufactor=1),
        )
        side = np.array(parts, dtype=bool)
        if side[:nodes].sum() < nodes // 2:
            side = ~side
        while (excess := side[:nodes].sum() - nodes // 2) > 0:
            losses = np.where(side & is_node, -_gains(laplacian, side), np.inf)
            movers = np.argsort(losses, kind="stable")
            side[movers[: max(1, excess // 8)]] = False
        sides.append(side)
    for side in sides:
        for leaving in (False, True) * 4:  # Moves in one direction never spoil each other.
            side[~is_node & (side == leaving) & (_gains(laplacian, side) > 0)] = not leaving
    return min(float(side @ (laplacian @ side)) for side in sides)


def _gains(laplacian: Any, side: NDArray[np.bool_]) -> Any:
    """By how much the cut would shrink if each vertex alone changed sides."""
    return 2 * np.abs(laplacian @ side) - laplacian.diagonal()


def _spectral_bound(weights: Any, nodes: int) -> float:
    """Fiedler's bound, from the Laplacian's second eigenvalue."""
    if weights.shape[0] > min(nodes, MAX_SPECTRAL_NODES):
        return 0.0
    second = np.linalg.eigvalsh(sparse.csgraph.laplacian(weights).toarray())[1]
    return float(second * (nodes * nodes // 4) / nodes)

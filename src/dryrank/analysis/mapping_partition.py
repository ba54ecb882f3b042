"""Cut a weighted graph into parts with METIS, and make up for its loose balance."""

from heapq import heapify, heappop, heappush
from typing import Any

import numpy as np
import pymetis
from numpy.typing import NDArray

Matrix = Any  # a symmetric scipy.sparse.csr_array with nothing on its diagonal
Indices = NDArray[np.intp]
Weights = NDArray[np.float64]

TOLERANCE = 1.03
TOTAL_WEIGHT = 1 << 28  # METIS takes integers, whose sums may have to fit in 32 bits
TRIES = 4


def partition(matrix: Matrix, work: Weights, parts: int, seed: int) -> Indices:
    """Each vertex's part, so that the parts have like work and little traffic between them."""
    work = work if work.any() else np.ones(len(work))
    part_of = _metis(matrix, parts, seed, vweights=_integers(work))
    _rebalance(matrix, work, part_of, parts)
    return part_of


def bisect(matrix: Matrix, first: int, seed: int) -> NDArray[np.bool_]:
    """Exactly `first` of the vertices, with little traffic to the rest."""
    count = matrix.shape[0]
    if count == 2 or not matrix.nnz:
        return np.arange(count) < first
    share = round(first / count * 2**20) / 2**20  # the two must sum to 1 in single precision
    chosen: NDArray[np.bool_] = _metis(matrix, 2, seed, tpwgts=[share, 1 - share]) == 0
    while excess := int(chosen.sum()) - first:
        crowded = chosen if excess > 0 else ~chosen
        loss = np.where(crowded, matrix @ np.where(crowded, 1.0, -1.0), np.inf)
        chosen[np.argsort(loss, kind="stable")[: 1 + abs(excess) // 8]] ^= True
    return chosen


def _metis(matrix: Matrix, parts: int, seed: int, **weights: object) -> Indices:
    if parts == 1:
        return np.zeros(matrix.shape[0], dtype=np.intp)
    found = pymetis.part_graph(
        parts,
        pymetis.CSRAdjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)),
        eweights=_integers(matrix.data) if matrix.nnz else None,
        recursive=True,
        options=pymetis.Options(seed=seed % 2**31, ncuts=TRIES),
        **weights,
    )
    return np.array(found.vertex_part, dtype=np.intp)


def _integers(weights: Weights) -> NDArray[np.int64]:
    scaled: NDArray[np.int64] = np.rint(weights / weights.sum() * TOTAL_WEIGHT).astype(np.int64)
    return scaled.clip(min=1)


def _rebalance(matrix: Matrix, work: Weights, part_of: Indices, parts: int) -> None:
    """Move the most loosely tied vertices of overloaded parts to the lightest, while that helps."""
    loads = np.bincount(part_of, work, parts).tolist()
    limit = TOLERANCE * work.sum() / parts
    edges = matrix.tocoo()
    ties = np.bincount(
        edges.row, edges.data * (part_of[edges.row] == part_of[edges.col]), len(work)
    )
    lightest = [(load, part) for part, load in enumerate(loads)]
    heapify(lightest)
    for vertex in np.argsort(ties, kind="stable").tolist():
        home, weight = int(part_of[vertex]), float(work[vertex])
        while lightest[0][0] != loads[lightest[0][1]]:
            heappop(lightest)
        load, part = lightest[0]
        if weight and loads[home] > max(limit, load + weight):
            part_of[vertex] = part
            for changed, change in ((home, -weight), (part, weight)):
                loads[changed] += change
                heappush(lightest, (loads[changed], changed))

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
    part_of = np.zeros(len(work), dtype=np.intp)
    # METIS can recurse by itself, but complains on standard output when a side comes out empty.
    pieces = [(np.arange(len(work)), matrix, range(parts))]
    for vertices, inner, own in pieces:
        if len(own) == 1 or len(vertices) <= len(own):
            part_of[vertices] = own.start + np.arange(len(vertices)) % len(own)
            continue
        half = len(own) // 2
        chosen = _metis(inner, half / len(own), seed, _integers(work[vertices]))
        for side, theirs in ((chosen, own[:half]), (~chosen, own[half:])):
            pieces.append((vertices[side], inner[side][:, side], theirs))
    _rebalance(matrix, work, part_of, parts)
    return part_of


def bisect(matrix: Matrix, first: int, seed: int) -> NDArray[np.bool_]:
    """Exactly `first` of the vertices, with little traffic to the rest."""
    count = matrix.shape[0]
    if count == 2 or not matrix.nnz:
        return np.arange(count) < first
    chosen = _metis(matrix, first / count, seed)
    while excess := int(chosen.sum()) - first:
        crowded = chosen if excess > 0 else ~chosen
        loss = np.where(crowded, matrix @ np.where(crowded, 1.0, -1.0), np.inf)
        chosen[np.argsort(loss, kind="stable")[: 1 + abs(excess) // 8]] ^= True
    return chosen


def _metis(
    matrix: Matrix, share: float, seed: int, work: NDArray[np.int64] | None = None
) -> NDArray[np.bool_]:
    """One side of a cut, with about that share of the work."""
    share = round(share * 2**20) / 2**20  # the two must sum to 1 in single precision
    found = pymetis.part_graph(
        2,
        pymetis.CSRAdjacency(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)),
        vweights=work,
        eweights=_integers(matrix.data) if matrix.nnz else None,
        tpwgts=[share, 1 - share],
        recursive=True,
        options=pymetis.Options(seed=seed % 2**31, ncuts=TRIES),
    )
    return ~np.array(found.vertex_part, dtype=np.bool_)


def _integers(weights: Weights) -> NDArray[np.int64]:
    shares = weights / (weights.sum() or 1)
    scaled: NDArray[np.int64] = np.rint(shares * TOTAL_WEIGHT).astype(np.int64)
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

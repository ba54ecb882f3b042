"""A GOAL schedule: each rank's sends, receives and computations, and what each must follow."""

from array import array
from collections.abc import Sequence

# In the order in which operations that are released together get queued.
SEND = 0
RECEIVE = 1
CALC = 2

# What a dependency waits for
STARTED = 0
COMPLETE = 1


class Goal:
    """Operations in flat arrays, numbered in order of writing.

    A `size` is bytes, or nanoseconds for a calc. A dependency runs from a milestone, which is
    2 × operation + STARTED or COMPLETE, to an operation of the same rank.
    """

    def __init__(self, ranks: int, file: str = "") -> None:
        self.ranks = ranks
        self.file = file
        self.kind = array("b")
        self.rank = array("i")
        self.peer = array("i")
        self.unit = array("i")
        self.line = array("i")
        self.size = array("q")
        self.tag = array("q")
        self.milestone = array("i")
        self.dependent = array("i")

    def add(
        self,
        kind: int,
        rank: int,
        size: int,
        peer: int = 0,
        tag: int = 0,
        unit: int = 0,
        line: int = 0,
    ) -> int:
        self.kind.append(kind)
        self.rank.append(rank)
        self.peer.append(peer)
        self.unit.append(unit)
        self.line.append(line)
        self.size.append(size)
        self.tag.append(tag)
        return len(self.kind) - 1

    def require(self, operation: int, earlier: int, state: int = COMPLETE) -> None:
        self.milestone.append(2 * earlier + state)
        self.dependent.append(operation)

    def cycle(self) -> Sequence[int]:
        """Operations that each depend on the next, and the last on the first; or none."""
        import numpy as np

        earlier, later = np.asarray(self.milestone) // 2, np.asarray(self.dependent)
        if (earlier < later).all():
            return []
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        count = len(self.kind)
        graph = coo_array((np.ones(len(later)), (later, earlier)), shape=(count, count))
        _, component = connected_components(graph, connection="strong")
        cyclic = component[earlier] == component[later]
        follows = dict(zip(later[cyclic].tolist(), earlier[cyclic].tolist(), strict=True))
        seen: dict[int, int] = {}
        here = min(follows, default=None)
        while here is not None and here not in seen:
            seen[here] = len(seen)
            here = follows[here]
        return [] if here is None else list(seen)[seen[here] :]

"""Which node each rank runs on."""

from array import array
from collections import Counter
from collections.abc import Sequence

from dryrank.errors import InputError

PLACEMENTS = ("block", "cyclic", "random")


def place(rule: str, ranks: int, per_node: int, nodes: int, seed: int) -> "array[int]":
    """Each rank's node, by one of `PLACEMENTS`.

    `block` and `cyclic` use the fewest nodes that hold the ranks. `random` takes as many from
    anywhere in the network, and deals the ranks among them.

    >>> list(place("block", 5, 2, 8, 0)), list(place("cyclic", 5, 2, 8, 0))
    ([0, 0, 1, 1, 2], [0, 1, 2, 0, 1])
    """
    used = nodes_needed(ranks, per_node)
    if rule == "block":
        return array("i", [rank // per_node for rank in range(ranks)])
    if rule == "cyclic":
        return array("i", [rank % used for rank in range(ranks)])
    from random import Random

    generator = Random(seed)
    chosen = generator.sample(range(nodes), used)
    node_of = array("i", [chosen[rank // per_node] for rank in range(ranks)])
    generator.shuffle(node_of)
    return node_of


def place_as_listed(listed: Sequence[int], origin: str, ranks: int, per_node: int) -> "array[int]":
    """The first `ranks` entries of a placement file, if the machine can hold them."""
    if len(listed) < ranks:
        raise InputError(f"{origin} places {len(listed):,} ranks, but the run has {ranks:,}")
    [(node, load)] = Counter(listed[:ranks]).most_common(1)
    if load > per_node:
        raise InputError(
            f"{origin} puts {load} ranks on node {node}, but ranks_per_node is {per_node}"
        )
    return array("i", listed[:ranks])


def nodes_needed(ranks: int, per_node: int) -> int:
    return -(-ranks // per_node)

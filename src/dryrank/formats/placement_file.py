"""Placement files: a line for each rank, with its node or with `rank node`."""

import re
from pathlib import Path

from dryrank.errors import InputError
from dryrank.formats.files import read_text
from dryrank.machine.resolve import MAX_NODES, MAX_RANKS

MAX_BYTES = 32 << 20

_SEPARATORS = str.maketrans(',;"', "   ")
# With the titles above it, which are lines that do not start with a number.
_HEADER = re.compile(
    r"(?:(?![ \t]*+\d).*\n){0,20}?[ \t]*+(?:rank[ \t]++)?node[ \t]*+(?:#.*)?\n", re.I
)


def read_placement(path: Path) -> list[int]:
    """Each rank's node, by rank."""
    node_of: dict[int, int] = {}
    text = read_text(path, limit=MAX_BYTES).translate(_SEPARATORS)
    header = _HEADER.match(text)
    start = header.end() if header else 0
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1):
        words = line.partition("#")[0].split()
        if not words:
            continue
        if len(words) > 2 or not all(word.isdecimal() and len(word) < 10 for word in words):
            raise InputError(
                f"{path}:{number}: expected a node's number, or a rank's and then its node's, "
                f"not {line.strip()[:80]!r}"
            )
        rank, node = int(words[0]) if len(words) == 2 else len(node_of), int(words[-1])
        if rank in node_of:
            raise InputError(f"{path}:{number}: rank {rank} is placed twice")
        if rank >= MAX_RANKS or node >= MAX_NODES:
            raise InputError(
                f"{path}:{number}: the limits are {MAX_RANKS:,} ranks and {MAX_NODES:,} nodes"
            )
        node_of[rank] = node
    if not node_of:
        raise InputError(f"{path}: the placement file is empty")
    for rank in range(len(node_of)):
        if rank not in node_of:
            raise InputError(f"{path}: rank {rank} has no node")
    return [node_of[rank] for rank in range(len(node_of))]

"""Expand lists of hosts such as `n[001-004,12],login`."""

import re
from itertools import product
from math import prod

from dryrank.errors import InputError

MAX_NAME = 255  # as for a host in the DNS

_ITEM = re.compile(r"(?:[^,\[\]]++|\[[^\[\]]*+\])++")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


def parse_ranges(text: str) -> list[tuple[range, int]]:
    """Each range of `001-004,12`, with the number of digits that it is padded to."""
    ranges = []
    for part in text.split(","):
        match = _RANGE.fullmatch(part.strip())
        numbers = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not match or not numbers:
            raise InputError(f"{part[:40]!r} is not a number or a rising range such as 0-15")
        ranges.append((numbers, len(match[1])))
    return ranges


def expand(text: str, room: int) -> list[str] | None:
    """The names in a list, or None if there are more than `room`.

    >>> expand("r[1-2]n[08-09],login", 100)
    ['r1n08', 'r1n09', 'r2n08', 'r2n09', 'login']
    """
    if _ITEM.sub("", text).strip(","):
        raise InputError(f"the brackets in {text[:40]!r} do not match")
    names: list[str] = []
    for item in _ITEM.findall(text):
        pieces = re.split(r"[\[\]]", item)
        if sum(len(piece) + 1 for piece in pieces[::2]) > MAX_NAME:
            raise InputError(f"{item[:40]!r}... is past the limit of {MAX_NAME} characters")
        brackets = [parse_ranges(piece) for piece in pieces[1::2]]
        if len(names) + prod(sum(len(r) for r, _ in ranges) for ranges in brackets) > room:
            return None
        choices = [[piece] for piece in pieces]
        choices[1::2] = [[str(n).zfill(pad) for r, pad in ranges for n in r] for ranges in brackets]
        names.extend(map("".join, product(*choices)))
    return names

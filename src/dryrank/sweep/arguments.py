"""The placeholders in a swept program's arguments."""

import re
from collections.abc import Sequence
from glob import escape, glob

from dryrank.mpi.topology.dims import fill_sides

RANK_COUNT = "{n}"
SIDES = ("{px}", "{py}", "{pz}")
_WORD_BREAK = re.compile(r"[\s=,:;*+()\[\]]")
_SIZE = re.compile(r"(-[a-z])?([\d._/^×xe-]|\{\w+\})+([kmgt]i?)?b?", re.IGNORECASE)


def names(args: Sequence[object], placeholder: str) -> bool:
    return any(isinstance(each, str) and placeholder in each for each in args)


def sets_size(args: Sequence[object], counts: Sequence[int]) -> bool:
    """Whether the rank count is in a number, or in the name of an input that each count has.

    >>> [sets_size([each], [1, 2]) for each in ("--grid=64x{n}", "-n{n}k", "out/{n}.h5", "run{n}")]
    [True, True, False, False]
    """
    words = (word for each in args if isinstance(each, str) for word in _WORD_BREAK.split(each))
    return any(
        _SIZE.fullmatch(word) or all(_is_input(str(filled([word], n)[0])) for n in counts)
        for word in words
        if RANK_COUNT in word
    )


def _is_input(name: str) -> bool:
    """The program may add the suffix."""
    return bool(glob(escape(name)) or glob(escape(name) + ".*"))


def filled(args: Sequence[object], ranks: int) -> list[object]:
    """The grid of ranks has as many dimensions as are named.

    >>> filled(["{n}", "--grid={px}x{py}", 3], 12), filled(["{px}", "{py}", "{pz}"], 12)
    (['12', '--grid=4x3', 3], ['3', '2', '2'])
    """
    sides = [side for side in SIDES if names(args, side)]
    values = dict(zip(sides, fill_sides(ranks, [0] * len(sides)), strict=True)) if sides else {}
    values[RANK_COUNT] = ranks

    def fill(text: str) -> str:
        for placeholder, value in values.items():
            text = text.replace(placeholder, str(value))
        return text

    return [fill(each) if isinstance(each, str) else each for each in args]

"""The one error that a wrong call or a wrong input file raises."""

from collections.abc import Iterable
from itertools import islice

MOST_SPELLINGS = 5000  # searched for the nearest to an unknown name


class InputError(ValueError):
    """A wrong option, value or file. The message names the cause and the place."""


def unknown(what: str, given: str, valid: Iterable[str]) -> InputError:
    """Refuse a name, and offer the nearest valid spelling or else the choices.

    >>> unknown("topology", "Torrus", ["ring", "torus"])
    InputError("unknown topology 'Torrus'; did you mean 'torus'?")
    """
    from difflib import get_close_matches

    names = list(islice(valid, MOST_SPELLINGS))
    shown = given[:80]
    if recased := [repr(name) for name in names if name.lower() == shown.lower()]:
        return InputError(f"unknown {what} {shown!r}; did you mean {' or '.join(recased)}?")
    folded = {name.lower(): name for name in names}
    nearest = get_close_matches(shown, names, 1, 0.8) or [
        folded[match] for match in get_close_matches(shown.lower(), folded, 1)
    ]
    if nearest:
        return InputError(f"unknown {what} {shown!r}; did you mean {nearest[0]!r}?")
    choices = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(f"unknown {what} {shown!r}" + (f"; choose from {choices}" if names else ""))

"""Hints to the processor's cache. They do nothing here: a compiled build has `cache.pyx`."""

from typing import Any


def fetch(obj: object) -> None:
    """Start to load all of an object."""


def fetch_at(address: int, length: int) -> None:
    """Start to load the first of some bytes, which need not exist."""


def fetch_parts(obj: object) -> None:
    """Start to load what a small object points to, which need not be objects."""


def innermost_frames() -> int:
    """Where the running code's innermost Python frames are, for as long as they last; or 0."""
    return 0


def innermost_globals() -> int:
    """Where the table of its global variables is, until that grows; or 0."""
    return 0


def fetch_frames(frames: int) -> None:
    """Start to load the frames that `innermost_frames` gave."""


def fetch_variables(frames: int) -> None:
    """Start to load the objects that they refer to."""


def fetch_items(items: list[Any]) -> None:
    """Start to load the first objects of a list, all at once."""

"""Hints to the processor's cache. They do nothing here: a compiled build has `cache.pyx`."""


def fetch(obj: object) -> None:
    """Start to load all of an object."""


def fetch_at(address: int, length: int) -> None:
    """Start to load the first of some bytes, which need not exist."""


def innermost_frames() -> int:
    """Where the running code's innermost Python frames are, for as long as they last; or 0."""
    return 0


def fetch_frames(frames: int) -> None:
    """Start to load those frames."""


def fetch_variables(frames: int) -> None:
    """Start to load the objects that they refer to."""

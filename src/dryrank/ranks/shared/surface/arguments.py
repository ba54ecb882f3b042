# cython: nonecheck=True
"""Arguments converted as a C binding would: the wrong type raises TypeError."""

from collections.abc import Sequence
from operator import index
from typing import Any


def integers(values: Sequence[Any], length: int | None = None) -> list[int]:
    """A sequence of integers of any kind, as a list that has the given length."""
    if length is not None and len(values) != length:
        raise ValueError(f"expecting {length} items, got {len(values)}")
    # NumPy and array.array convert themselves several times faster than item by item.
    is_array = type(values) is not list and type(values) is not tuple and hasattr(values, "tolist")
    items: list[Any] = list(values.tolist() if is_array else values)  # type: ignore[attr-defined]
    for item in items:
        if type(item) is not int:
            return list(map(index, items))
    return items


def text(value: str | bytes) -> str:
    """A string, which may be given as bytes."""
    if isinstance(value, bytes):
        return value.decode()
    if not isinstance(value, str):
        raise TypeError(f"expected str or bytes, {type(value).__name__} found")
    return value


def words(args: Sequence[str] | str | bytes | None) -> list[str]:
    """Those of a command line; a string is one word."""
    return [text(word) for word in ([args] if isinstance(args, str | bytes) else args or ())]

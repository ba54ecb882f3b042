"""external32, MPI's portable representation: big-endian, with fixed sizes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from dryrank.mpi.datatypes.basic import Basic
from dryrank.mpi.datatypes.typemap import TypeMap

if TYPE_CHECKING:
    import numpy as np


def size_of(typemap: TypeMap) -> int:
    """The bytes that one element takes."""
    runs, repeats = typemap.signature(1)
    return repeats * sum(basic.external_size * count for basic, count in runs)


def encode(packed: bytes | memoryview, typemap: TypeMap) -> bytes:
    """Convert whole elements from this computer's representation."""
    return _convert(packed, typemap, outwards=True)


def decode(packed: bytes | memoryview, typemap: TypeMap) -> bytes:
    """Convert elements to this computer's representation, dropping a partial one at the end."""
    return _convert(packed, typemap, outwards=False)


def _convert(packed: bytes | memoryview, typemap: TypeMap, outwards: bool) -> bytes:
    import numpy as np

    runs = typemap.signature(1).runs
    if not runs:
        return b""
    native: np.dtype[Any] = np.dtype([("", basic.dtype, (n,)) for basic, n in runs])
    portable: np.dtype[Any] = np.dtype([("", _portable(basic), (n,)) for basic, n in runs])
    source, target = (native, portable) if outwards else (portable, native)
    return np.frombuffer(packed, source, len(packed) // source.itemsize).astype(target).tobytes()


def _portable(basic: Basic) -> str:
    return f">{basic.dtype[0]}{basic.external_size}"

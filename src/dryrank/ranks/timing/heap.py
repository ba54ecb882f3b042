"""Ranks in one interpreter share a heap, which shrinks only when its last block is freed.

The rank that frees that block would pay for returning everybody's pages to the system.
"""

import ctypes
import os
from functools import cache

SLOWEST_RETURN = 5e-10  # seconds a byte
LARGEST_UNMAPPED = (32 << 20) - (128 << 10)
# Each of these ends glibc's own choice of thresholds, here as on the cluster.
SETTINGS = "TRIM_THRESHOLD", "TOP_PAD", "MMAP_THRESHOLD", "MMAP_MAX"

_libc = ctypes.CDLL(None)
_end_of_heap = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_ssize_t)(("sbrk", _libc))


def follows_glibc() -> bool:
    """Whether a real rank's heap would grow and shrink as `trimming` has it."""
    tunables = os.environ.get("GLIBC_TUNABLES", "").upper()
    is_set = any(f"MALLOC_{name}_" in os.environ or name in tunables for name in SETTINGS)
    return not is_set and hasattr(_libc, "gnu_get_libc_version")


@cache
def keep_freed_pages() -> None:
    """Freeing a mapped block raises glibc's thresholds to its size, and no larger one does."""
    bytes(LARGEST_UNMAPPED)


class SharedHeap:
    def __init__(self, ranks: int) -> None:
        self.ranks = ranks
        self.start = self.before = self.end = int(_end_of_heap(0))

    def look(self) -> None:
        self.before, self.end = self.end, _end_of_heap(0)

    def own_part(self, seconds: float) -> float:
        """Of a burst between the last two looks. A rank answers for an equal share of the heap."""
        returned, share = self.before - self.end, max(self.before - self.start, 0) / self.ranks
        if returned <= share or self.ranks == 1:
            return seconds
        return max(seconds - (returned - share) * SLOWEST_RETURN, seconds * share / returned)

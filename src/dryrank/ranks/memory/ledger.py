"""What each rank of this interpreter has allocated.

A compiled build uses the twin, `ledger.pyx`, in its place. Python cannot hook its own allocator
or NumPy's, so here only the blocks that are added by name count.
"""

from collections import Counter
from types import ModuleType

from dryrank.engine.result import Place
from dryrank.engine.task import running
from dryrank.source.places import user_line

_blocks: dict[int, tuple[int, int]] = {}  # rank and bytes, by address
_live: Counter[int] = Counter()
_peaks: dict[int, int] = {}
_growth: list[tuple[int, Place, int]] = []


def install(least_blamed: int) -> None:
    """Begin afresh. Lines need not be named for a rank that holds less than so many bytes."""
    for kept in (_blocks, _live, _peaks, _growth):
        kept.clear()


def install_numpy(numpy: ModuleType) -> None:
    """Also count the data of arrays."""


def remove() -> None:
    """Undo both."""


def add(address: int, nbytes: int) -> None:
    """The running rank has a block that no allocator tells of."""
    if running.task is not None:
        rank = running.task.owner.rank
        _blocks[address] = rank, nbytes
        _live[rank] += nbytes
        if (more := _live[rank] - _peaks.get(rank, 0)) > 0:
            _peaks[rank] = _live[rank]
            if place := user_line():
                _growth.append((rank, place, more))


def drop(address: int) -> None:
    """Undo `add`, if it has been called."""
    rank, nbytes = _blocks.pop(address, (0, 0))
    _live[rank] -= nbytes


def peak(rank: int) -> int:
    return _peaks.get(rank, 0)


def peaks(in_full: bool) -> dict[int, int]:
    """In bytes, by rank, for those that have held anything. Untouched pages count only in full."""
    return dict(_peaks)


def growth() -> list[tuple[int, Place, int]]:
    """Ranks, lines, and the bytes by which each line has raised that rank's peak."""
    return list(_growth)

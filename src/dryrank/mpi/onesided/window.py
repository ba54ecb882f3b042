"""What the ranks of a window share: the memory that each exposes, and the locks."""

import mmap
from bisect import bisect_right, insort
from itertools import accumulate

from dryrank import wording
from dryrank.engine.actors import Operation
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer, locate, usable
from dryrank.mpi.buffers.memory import address_of, at_address
from dryrank.mpi.context import Context
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import Handle
from dryrank.mpi.onesided.locks import Locks
from dryrank.mpi.state import universe

NO_MEMORY = at_address(0, 0)
MAPPED_FROM = 1 << 20  # larger windows take no memory until they are touched


class Exposure:
    """One rank's memory in a window."""

    def __init__(self, memory: memoryview, unit: int) -> None:
        self.memory = memory
        self.unit = unit  # bytes in one step of a displacement

    def find(self, rank: int, displacement: int, count: int, datatype: Handle) -> Buffer:
        """The target of an access, which must lie inside."""
        typemap, offset = usable(datatype, count), displacement * self.unit
        low, high = offset + typemap.low(count), offset + typemap.high(count)
        if count * typemap.size and (low < 0 or high > len(self.memory)):
            raise _outside(
                f"displacement {displacement} in units of {wording.size(self.unit)} and "
                f"{typemap.signature(count)} cover bytes {low} to {high} of rank {rank}'s window, "
                f"which has {len(self.memory)}"
            )
        return locate(None, self.memory, offset, count, datatype)


class Attachments(Exposure):
    """One rank's memory in a dynamic window, where a displacement is an address."""

    def __init__(self) -> None:
        super().__init__(NO_MEMORY, 1)
        self.regions: dict[int, memoryview] = {}
        self.addresses: list[int] = []  # of the regions, in order

    def attach(self, memory: memoryview) -> None:
        if not len(memory):
            return
        start = address_of(memory)
        if self._end_of_region_before(start + len(memory) - 1) > start:
            raise error(c.ERR_RMA_ATTACH, "this memory overlaps some that is attached already")
        self.regions[start] = memory
        insort(self.addresses, start)

    def detach(self, memory: memoryview) -> memoryview | None:
        region = self.regions.pop(address_of(memory), None) if len(memory) else None
        if region is not None:
            del self.addresses[bisect_right(self.addresses, address_of(memory)) - 1]
        return region

    def find(self, rank: int, displacement: int, count: int, datatype: Handle) -> Buffer:
        typemap = usable(datatype, count)
        if not count * typemap.size:
            return locate(None, NO_MEMORY, 0, count, datatype)
        low, high = displacement + typemap.low(count), displacement + typemap.high(count)
        problem = f"rank {rank} has not attached all the memory from {low:#x} to {high:#x}"
        if self._end_of_region_before(low) <= low:
            raise _outside(problem)
        base = self.addresses[bisect_right(self.addresses, low) - 1]
        if high <= base + len(self.regions[base]):
            return locate(None, self.regions[base], displacement - base, count, datatype)
        # One datatype may reach into several regions. Keep them, in case they are detached.
        spread = locate(list(self.regions.values()), None, displacement, count, datatype)
        if any(self._end_of_region_before(start) < stop for start, stop in spread.ranges()):
            raise _outside(problem)
        return spread

    def _end_of_region_before(self, address: int) -> int:
        """The end of the last region that starts at or before an address."""
        after = bisect_right(self.addresses, address)
        if not after:
            return 0
        base = self.addresses[after - 1]
        return base + len(self.regions[base])


def _outside(detail: str) -> MPIError:
    return error(c.ERR_RMA_RANGE, detail, "rma-bounds")


class Window:
    def __init__(self, context: Context, flavor: int, exposures: list[Exposure]) -> None:
        run = universe()
        self.context = context
        self.flavor = flavor
        self.exposures = exposures
        self.processes = [run.processes[number] for number in context.members]
        self.locks = Locks()
        self.signals: dict[
            tuple[str, int, int, int], Operation
        ] = {}  # those that only one end has met


def allocate(size: int) -> memoryview:
    try:
        if size >= MAPPED_FROM:
            return memoryview(mmap.mmap(-1, size, mmap.MAP_PRIVATE))
        return memoryview(bytearray(size)) if size else NO_MEMORY
    except (OSError, OverflowError):
        raise error(c.ERR_NO_MEM, f"cannot allocate {wording.size(size)}", "exception") from None


def allocate_adjacent(parts: list[tuple[int, int]]) -> list[Exposure]:
    """Exposures that follow each other in memory, from each rank's size and unit."""
    starts = list(accumulate((size for size, _ in parts), initial=0))
    memory = allocate(starts.pop())
    return [
        Exposure(memory[start : start + size], unit)
        for start, (size, unit) in zip(starts, parts, strict=True)
    ]

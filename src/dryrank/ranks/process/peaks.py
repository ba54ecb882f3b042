"""The memory that process ranks have needed, and the lines that allocated it."""

from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import cast

from dryrank.engine.result import Place
from dryrank.machine.platform import Platform
from dryrank.ranks.memory.target import LIBRARY, Growth, Peaks
from dryrank.ranks.process import activity, places
from dryrank.ranks.process.guest import ProcessGuest
from dryrank.ranks.process.libmpi import layout
from dryrank.ranks.process.rank import ProcessRank
from dryrank.ranks.timing.samples import SAMPLE, python_place


class ProcessPeaks:
    def __init__(self, platform: Platform) -> None:
        self.share = platform.memory / platform.ranks_per_node
        self.resident: dict[ProcessRank, int] = {}
        self.code: dict[ProcessRank, places.Code] = {}

    def look(self, rank: ProcessRank) -> None:
        """While its process is still there."""
        if rank.space.pid and (peak := activity.peak_size(rank.space.pid)):
            self.resident[rank] = peak
            if LIBRARY + self._own(rank) > self.share / 2:
                with suppress(OSError):
                    self.code[rank] = places.Code(rank.space.pid)
                    self.code[rank].refresh()

    def peaks(self, ranks: Iterable[ProcessRank], in_full: bool) -> Peaks:
        own = {rank.rank: self._own(rank, in_full or rank not in self.resident) for rank in ranks}
        return Peaks(LIBRARY, own, partial(self._growth, ranks))

    def _own(self, rank: ProcessRank, in_full: bool = True) -> int:
        """A block that ranks share counts once, for the rank that has made it."""
        guest = cast(ProcessGuest, rank.guest)
        mapped = guest.most_mapped + sum(map(len, rank.space.folded))
        private = max(self.resident.get(rank, 0) - mapped, in_full * rank.header[layout.HEAP_PEAK])
        return private + guest.most_made

    def _growth(self, ranks: Iterable[ProcessRank]) -> Growth:
        for rank in ranks:
            guest = cast(ProcessGuest, rank.guest)
            if guest.made_at is not None and (place := guest.made_at.place()):
                yield rank.rank, place, guest.most_made
            if rank.header[layout.HEAP_PEAK] > rank.header[layout.LEAST_BLAMED]:
                table = rank.slot[8 * layout.CULPRITS :][: layout.MOST_CULPRITS * SAMPLE.size]
                for _, nbytes, line, length, where in SAMPLE.iter_unpack(table):
                    if nbytes and (place := self._place(rank, line, where[:length])):
                        yield rank.rank, place, nbytes

    def _place(self, rank: ProcessRank, line: int, where: bytes) -> Place | None:
        if line:
            return python_place(where, line)
        return self.code[rank].place(memoryview(where).cast("Q")) if rank in self.code else None

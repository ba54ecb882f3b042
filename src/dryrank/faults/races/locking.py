"""The locks on windows.

Who gets a lock first is luck, so a lock alone orders nothing: it keeps apart the accesses made
under it. One holder comes after another only if it reads what the other wrote, or if it knew the
other to have the lock already. So one execution shows the races of the other orders too.
"""

from bisect import bisect_right
from collections import defaultdict

from dryrank.faults.races.accesses import Lock, Section
from dryrank.faults.races.clocks import Strand
from dryrank.mpi.onesided.locks import EVERY_RANK


class Locking:
    def __init__(self) -> None:
        self._held: dict[int, tuple[Section, ...]] = {}  # by rank
        # Past sections that others may have heard of while they were open, by lock and strand.
        self._announced: dict[Lock, dict[int, list[Section]]] = defaultdict(dict)

    def held_by(self, strand: Strand) -> tuple[Section, ...]:
        return self._held.get(strand.rank, ())

    def lock(self, strand: Strand, lock: Lock) -> None:
        self._follow_known_holders(strand, lock)
        self._held[strand.rank] = (*self.held_by(strand), Section(lock, strand.now))

    def unlock(self, strand: Strand, lock: Lock) -> None:
        held = self.held_by(strand)
        section = next((each for each in held if each.lock == lock), None)
        if section is None:  # it was taken with MODE_NOCHECK
            return
        self._held[strand.rank] = tuple(each for each in held if each is not section)
        self._follow_known_holders(strand, lock)
        if section.opened.time <= strand.last_release:
            self._announced[lock].setdefault(section.opened.strand, []).append(section)
        section.closed = strand.release()

    def _follow_known_holders(self, strand: Strand, lock: Lock) -> None:
        rivals = [lock._replace(exclusive=True), lock._replace(exclusive=False)]
        rivals.append(Lock(lock.window, EVERY_RANK, False))
        for rival in list(self._announced) if lock.target == EVERY_RANK else rivals:
            if rival.excludes(lock):
                for sections in self._announced.get(rival, {}).values():
                    known = bisect_right(
                        sections, False, key=lambda each: not strand.follows(each.opened)
                    )
                    if known:
                        strand.acquire(sections[known - 1].closed)

"""Type signatures: the basic types in a message, in order, wherever they lie in memory."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dryrank.mpi.constants import UNDEFINED
from dryrank.mpi.datatypes.basic import Basic

Run = tuple[Basic, int]


class Signature(NamedTuple):
    """Runs of one basic type each, all repeated. A single run is never repeated."""

    runs: tuple[Run, ...]
    repeats: int

    def __str__(self) -> str:
        shown = ", ".join(f"{count} × {basic.name}" for basic, count in self.runs[:4])
        shown += ", …" if len(self.runs) > 4 else ""
        return f"{self.repeats} × ({shown})" if self.repeats > 1 else shown or "nothing"

    def times(self, count: int) -> Signature:
        """The signature of `count` of these."""
        if count == 0 or not self.runs:
            return Signature((), 1)
        if len(self.runs) == 1:
            return Signature(((self.runs[0][0], self.runs[0][1] * count),), 1)
        return Signature(self.runs, self.repeats * count)

    def unrolled(self) -> Iterator[Run]:
        """Every run, in order."""
        for _ in range(self.repeats):
            yield from self.runs

    def accepts(self, sent: Signature) -> bool:
        """Whether a receive of this may match a send of that, as far as the shorter goes.

        PACKED matches anything.
        """
        if self.runs == sent.runs or any(b.name == "PACKED" for b, _ in self.runs + sent.runs):
            return True
        # Two periodic sequences that agree for the sum of their periods agree for ever.
        undecided = self._period() + sent._period()
        theirs, other, left = sent.unrolled(), None, 0
        for basic, count in self.unrolled():
            while count and undecided > 0:
                if not left:
                    other, left = next(theirs, (None, 0))
                if other is not basic:
                    return other is None
                step = min(count, left)
                count, left, undecided = count - step, left - step, undecided - step
            if undecided <= 0:
                break
        return True

    def resembles(self, sent: Signature) -> bool:
        """Like `accepts`, but two names for one C type, such as LONG and INT64_T, are the same."""
        first_named: dict[str, Basic] = {}

        def plain(signature: Signature) -> Signature:
            runs = (
                (first_named.setdefault("byte" if b.size == 1 else b.dtype, b), count)
                for b, count in signature.runs
            )
            return Signature(tuple(runs), signature.repeats)

        return self.accepts(sent) or plain(self).accepts(plain(sent))

    def elements_in(self, nbytes: int) -> int:
        """How many basic elements the first bytes of a stream of these hold."""
        if not self.runs:
            return UNDEFINED if nbytes else 0
        whole, nbytes = divmod(nbytes, self._period_bytes())
        elements = whole * self._period()
        for basic, count in self.runs:
            if nbytes < basic.size * count:
                return UNDEFINED if nbytes % basic.size else elements + nbytes // basic.size
            elements, nbytes = elements + count, nbytes - basic.size * count
        return elements

    def bytes_in(self, elements: int) -> int:
        """How many bytes the first basic elements of a stream of these take."""
        whole, elements = divmod(elements, self._period() or 1)
        nbytes = whole * self._period_bytes()
        for basic, count in self.runs:
            taken = min(count, elements)
            nbytes, elements = nbytes + taken * basic.size, elements - taken
        return nbytes

    def _period(self) -> int:
        return sum(count for _, count in self.runs)

    def _period_bytes(self) -> int:
        return sum(basic.size * count for basic, count in self.runs)


def concatenate(signatures: list[Signature]) -> Signature:
    """One signature after another."""
    if all(signature.runs == signatures[0].runs for signature in signatures) and signatures:
        repeats = sum(signature.repeats for signature in signatures)
        return Signature(signatures[0].runs, 1).times(repeats)
    runs: list[Run] = []
    for signature in signatures:
        for basic, count in signature.unrolled():
            if runs and runs[-1][0] is basic:
                count += runs.pop()[1]
            runs.append((basic, count))
    return Signature(tuple(runs), 1)

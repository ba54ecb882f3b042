"""Finds what overlaps a footprint, without looking at what lies elsewhere."""

from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar

from dryrank.faults.races.footprint import Footprint


class Placed(Protocol):
    footprint: Footprint


T = TypeVar("T", bound=Placed)
Span = tuple[int, int]


class Intervals(Generic[T]):
    """Spans of like length are sorted together, which bounds how far back a search must look."""

    def __init__(self) -> None:
        self.items: dict[Span, dict[T, None]] = {}
        self._by_scale: dict[int, list[Span]] = {}

    def add(self, item: T) -> None:
        start, stop = span = item.footprint.start, item.footprint.stop
        if span in self.items:
            self.items[span][item] = None
        else:
            self.items[span] = {item: None}
            insort(self._by_scale.setdefault((stop - start).bit_length(), []), span)

    def remove(self, item: T) -> None:
        start, stop = span = item.footprint.start, item.footprint.stop
        alike = self.items[span]
        del alike[item]
        if not alike:
            del self.items[span]
            spans = self._by_scale[(stop - start).bit_length()]
            del spans[bisect_left(spans, span)]

    def overlapping(self, footprint: Footprint) -> Iterator[T]:
        start, end = footprint.start, (footprint.stop,)
        for scale, spans in self._by_scale.items():
            index = bisect_left(spans, end) - 1
            while index >= 0 and spans[index][0] > start - (1 << scale):
                if spans[index][1] > start:
                    for item in self.items[spans[index]]:
                        if item.footprint.overlaps(footprint):
                            yield item
                index -= 1

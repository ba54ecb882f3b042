"""An index of many envelopes, so that matching one does not cost more as others pile up."""

from collections import OrderedDict
from collections.abc import Iterable

from dryrank.engine.messages import ANY, Envelope

Key = tuple[int, int, int]
Wild = tuple[bool, bool]  # whether the source is ignored, and whether the tag is
Index = dict[Key, OrderedDict[Envelope, None]]


class Backlog:
    """Holds either messages, searched by patterns, or patterns, searched by a message."""

    def __init__(self, envelopes: Iterable[Envelope]) -> None:
        self.ages: dict[Envelope, int] = {}
        self.added = 0
        self.shapes: set[Wild] = set()  # the wildcards that the envelopes themselves have
        self.indexes: dict[Wild, Index] = {}  # each built when a search first needs it
        for envelope in envelopes:
            self.add(envelope)

    def add(self, envelope: Envelope) -> None:
        self.ages[envelope] = self.added
        self.added += 1
        self.shapes.add((envelope.source < 0, envelope.tag < 0))
        for wild, index in self.indexes.items():
            _file(envelope, wild, index)

    def discard(self, envelope: Envelope) -> bool:
        if self.ages.pop(envelope, None) is None:
            return False
        for wild, index in self.indexes.items():
            key = _key(envelope.context, envelope.source, envelope.tag, wild)
            del index[key][envelope]
            if not index[key]:
                del index[key]
        return True

    def oldest(self, context: int, source: int, tag: int) -> Envelope | None:
        index = self._index((source < 0, tag < 0))
        best = None
        for any_source, any_tag in self.shapes:
            alike = index.get(_key(context, source, tag, (any_source, any_tag)))
            if alike:
                first = next(iter(alike))
                if best is None or self.ages[first] < self.ages[best]:
                    best = first
        return best

    def _index(self, wild: Wild) -> Index:
        if wild not in self.indexes:
            index = self.indexes[wild] = {}
            for envelope in self.ages:
                _file(envelope, wild, index)
        return self.indexes[wild]


def _key(context: int, source: int, tag: int, wild: Wild) -> Key:
    return context, ANY if wild[0] or source < 0 else source, ANY if wild[1] or tag < 0 else tag


def _file(envelope: Envelope, wild: Wild, index: Index) -> None:
    key = _key(envelope.context, envelope.source, envelope.tag, wild)
    if key not in index:
        index[key] = OrderedDict()
    index[key][envelope] = None

"""Read SimGrid's time-independent traces, as `smpirun -trace-ti` writes them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import inf

from dryrank.engine.messages import ANY, BUFFERED, STANDARD, SYNCHRONOUS
from dryrank.engine.result import Place
from dryrank.errors import InputError, unknown
from dryrank.machine.resolve import check_ranks
from dryrank.models.replay.recording import (
    Action,
    Collective,
    Exchange,
    Recording,
    Recv,
    Send,
    Wait,
    Work,
)

# Bytes by datatype code, from 0 (double), 1 (int) and 2 (char) on.
_IN_ORDER = (
    *(8, 4, 1, 2, 8, 4, 1, 8, 1, 1, 2, 4, 8, 8, 16, 4, 1),
    *(1, 2, 4, 8, 1, 2, 4, 8, 8, 16, 32, 8, 8, 8, 16, 16, 8),
    *(8, 8, 16, 16, 4, 4, 8, 16, 8, 16, 32, 4, 2, 4, 8, 16, 32),
)
_SIZES = dict(enumerate(_IN_ORDER)) | {57: 1}
_NOBODY = -333  # no process in a send, and any in a receive
_ANY_TAG = -444
_LARGEST = 1 << 50

_MODES = {"send": STANDARD, "ssend": SYNCHRONOUS, "bsend": BUFFERED}
_FREE = ("init", "finalize", "location", "comm_size", "comm_dup")
_REDUCTIONS = ("reduce", "allreduce", "scan", "exscan")
_BLOCKS = ("alltoall", "allgather", "gather", "scatter")
_VECTORS = ("gatherv", "allgatherv", "scatterv", "alltoallv", "reducescatter")
ACTIONS = (
    *(*_FREE, "compute", "sleep", *_MODES, *(f"i{mode}" for mode in _MODES), "recv", "irecv"),
    *("sendrecv", "wait", "test", "waitall", "barrier", "bcast", *_REDUCTIONS, *_BLOCKS, *_VECTORS),
)
FIRST_ACTION = re.compile(rf"^[ \t]*\d+[ \t]+({'|'.join(ACTIONS)})\b", re.IGNORECASE | re.MULTILINE)


def listed_files(text: str, file: str) -> list[str]:
    """The traces that an index names, a line each; none if this is no index."""
    folder = os.path.dirname(file)
    names = [line.strip() for line in text.splitlines() if line.strip()]
    # The paths start from where SimGrid ran, but the traces' folder lies beside the index.
    for parts in (0, 2):
        paths = [os.path.join(folder, "/".join(name.split("/")[-parts:])) for name in names]
        if paths and os.path.isfile(paths[0]):
            return paths
    return []


def parse_traces(texts: Iterable[tuple[str, str]]) -> Recording:
    """Join the (text, file) of one or more traces. Lines above the first action are passed over."""
    lines: defaultdict[int, list[tuple[list[str], Place]]] = defaultdict(list)
    for text, file in texts:
        for words, place in _lines(text, file):
            lines[int(words[0])].append((words[1:], place))
    ranks = max(lines) + 1
    if len(lines) < ranks:
        missing = next(rank for rank in range(ranks) if rank not in lines)
        file, line = lines[ranks - 1][0][1]
        raise InputError(
            f"{file}:{line}: rank {ranks - 1} has actions, but rank {missing} has none"
        )
    check_ranks(ranks)
    return Recording([list(_Rank(rank, ranks).actions(lines[rank])) for rank in range(ranks)])


def _lines(text: str, file: str) -> Iterator[tuple[list[str], Place]]:
    first = FIRST_ACTION.search(text)
    if first is None:
        raise InputError(f"{file}: no line reads 'RANK ACTION ...', such as '0 init'")
    above = text.count("\n", 0, first.start())
    if above and re.search(
        r"^[ \t]*\d+[ \t]+\w++[ \t\d.e+-]*+$", text[: first.start()], re.MULTILINE
    ):
        above = 0  # a misspelt action, not a title
    for number, line in enumerate(text.split("\n")[above:], above + 1):
        words = line.partition("#")[0].split()
        if words and (len(words) < 2 or not re.fullmatch(r"[0-9]{1,9}", words[0])):
            raise InputError(f"{file}:{number}: expected 'RANK ACTION ...', not {line[:60]!r}")
        if words:
            yield words, Place(file, number)


class _Rank:
    """Turns one rank's lines into actions, taking the arguments of each from left to right."""

    def __init__(self, rank: int, ranks: int) -> None:
        self.rank, self.ranks = rank, ranks
        self.usual_size = 1
        self.words: list[str] = []
        self.requests: set[tuple[int, int, int]] = set()

    def actions(self, lines: list[tuple[list[str], Place]]) -> Iterator[tuple[Action, Place]]:
        for (name, *words), place in lines:
            name = name.lower()
            if name == "init" and words:
                self.usual_size = 8
            if name in _FREE:
                continue
            self.words = words[::-1]
            try:
                yield from ((action, place) for action in self._read(name))
                if self.words:
                    raise InputError(f"{name} has too many arguments")
            except InputError as error:
                raise InputError(f"{place.file}:{place.line}: {error}") from None

    def _read(self, name: str) -> Iterator[Action]:
        if name == "compute":
            yield Work(flops=self._amount("the flops"))
        elif name == "sleep":
            yield Work(sleep=self._amount("the time"))
        elif name.removeprefix("i") in (*_MODES, "recv"):
            yield self._point_to_point(name.removeprefix("i"), not name.startswith("i"))
        elif name == "sendrecv":
            count, target, _, source = self._count(), self._peer(), self._count(), self._peer()
            send = Send(target, 0, count * self._types(2), STANDARD)
            yield Exchange([Recv(source, 0), *([send] if target >= 0 else [])], True)
        elif name in ("wait", "test"):
            request = self._peer(), self._peer(), self._tag()
            if request not in self.requests:
                raise InputError(f"no isend or irecv of rank {self.rank} comes before this {name}")
            yield Wait(request, name == "wait")
        elif name == "waitall":
            self.words = []
            yield Wait()
        elif name in ACTIONS:
            yield from self._vector(name) if name in _VECTORS else self._collective(name)
        elif name == "comm_split" or name.removeprefix("i") in ACTIONS:
            raise InputError(f"{name} is not supported: a trace does not record enough of it")
        else:
            raise unknown("action", name, ACTIONS)

    def _point_to_point(self, name: str, blocking: bool) -> Exchange:
        peer, tag, size = self._peer(), self._tag(), self._count() * self._types(1)
        if not blocking:
            self.requests.add((peer, self.rank, tag) if name == "recv" else (self.rank, peer, tag))
        if name == "recv":
            return Exchange([Recv(peer, tag)], blocking)
        if tag < 0:
            raise InputError("a send's tag cannot be a wildcard")
        return Exchange([Send(peer, tag, size, _MODES[name])] if peer >= 0 else [], blocking)

    def _collective(self, name: str) -> Iterator[Action]:
        if name == "barrier":
            yield Collective(name)
            return
        count = self._count()
        flops = self._amount("the flops") if name in _REDUCTIONS else 0.0
        received = self._count() if name in _BLOCKS else count
        root = self._root() if name in ("bcast", "reduce", "gather", "scatter") else 0
        size = self._types(1)
        if name in _BLOCKS and (name == "scatter" or not count):
            count, size = received, self._types(1)  # only the root's send count has a meaning
        elif name in _BLOCKS:
            self._types(1)
        yield Collective(name, root, count * size, count)
        if flops:
            yield Work(flops=flops)

    def _vector(self, name: str) -> Iterator[Action]:
        if name == "reducescatter":
            counts, flops, size = self._counts(), self._amount("the flops"), self._types(1)
            yield Collective("reduce_scatter", sizes=[count * size for count in counts])
            yield Work(flops=flops)
            return
        if name == "alltoallv":
            _, sends, _, receives = self._count(), self._counts(), self._count(), self._counts()
        elif name == "scatterv":
            sends, receives = self._counts(), [self._count()]
        else:
            sends, receives = [self._count()], self._counts()
        root = self._root() if name in ("gatherv", "scatterv") else 0
        sent, received = self._types(1), self._types(1)
        sends, receives = [n * sent for n in sends], [n * received for n in receives]
        if name == "allgatherv":
            yield Collective(name, sizes=receives)
        elif name == "alltoallv":
            yield Collective(name, sends=sends, receives=receives)
        elif name == "gatherv":
            yield Collective(name, root, sends=sends, receives=receives * (root == self.rank))
        else:
            yield Collective(name, root, sends=sends * (root == self.rank), receives=receives)

    def _amount(self, what: str, lowest: float = 0, highest: float = 1e30) -> float:
        if not self.words:
            raise InputError(f"{what} is missing")
        word = self.words.pop()
        try:
            value = float(word)
        except ValueError:
            raise InputError(f"{what} must be a number, not {word[:40]!r}") from None
        if not (lowest <= value <= highest and abs(value) < inf):
            raise InputError(f"{what} cannot be {word[:40]}")
        return value

    def _whole(self, what: str, lowest: int = 0) -> int:
        value = self._amount(what, lowest, _LARGEST)
        if not value.is_integer():
            raise InputError(f"{what} must be whole, not {value}")
        return int(value)

    def _count(self) -> int:
        return self._whole("a count")

    def _counts(self) -> list[int]:
        return [self._whole(f"one of {self.ranks} counts") for _ in range(self.ranks)]

    def _tag(self) -> int:
        return max(self._whole("the tag", _ANY_TAG), ANY)

    def _peer(self, wildcard: int | None = _NOBODY) -> int:
        rank = self._whole("a rank", -_LARGEST)
        if rank != wildcard and not 0 <= rank < self.ranks:
            raise InputError(f"rank {rank} does not exist: the trace has {self.ranks}")
        return max(rank, ANY)

    def _root(self) -> int:
        return self._peer(wildcard=None) if self.words else 0

    def _types(self, most: int) -> int:
        """Take up to `most` datatypes, and return the size of the first."""
        codes = [self._whole("a datatype", -1) for _ in range(min(most, len(self.words)))]
        if codes and codes[0] not in _SIZES:
            raise InputError(f"the size of datatype {codes[0]} is not known; -1 is a derived one")
        return _SIZES[codes[0]] if codes else self.usual_size

"""Read GOAL, the schedule language of LogGOPSim."""

import re

from dryrank import wording
from dryrank.errors import InputError, unknown
from dryrank.formats.words import Words
from dryrank.machine.resolve import check_ranks
from dryrank.models.replay.goal import CALC, COMPLETE, RECEIVE, SEND, STARTED, Goal

HEADER = re.compile(r"^[ \t]*num_ranks\b", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_FORMS = {SEND: "send 8b to RANK", RECEIVE: "recv 8b from RANK", CALC: "calc NANOSECONDS"}
LARGEST = 1 << 50  # a size in bytes, a time in nanoseconds, or a tag
MOST_UNITS = 1 << 15


def parse_goal(text: str, file: str) -> Goal:
    """Whatever stands above `num_ranks`, such as a title, is passed over."""
    text = _COMMENT.sub(_blank, text)
    header = HEADER.search(text)
    if header is None:
        raise InputError(f"{file}: a GOAL schedule starts with num_ranks, and this has none")
    words = Words(text[header.start() :], text.count("\n", 0, header.start()))
    try:
        goal = Reader(words, file).read()
    except InputError as error:
        raise InputError(f"{file}:{words.line}: {error}") from None
    if cycle := goal.cycle():
        lines = [goal.line(operation) for operation in cycle]
        raise InputError(
            f"{file}:{min(lines)}: a dependency cycle in rank {goal.rank(cycle[0])}, through "
            f"the operations at line{'s' * (len(lines) > 1)} {wording.spans(lines)}"
        )
    return goal


def _blank(comment: re.Match[str]) -> str:
    if comment[0].startswith("/*") and not comment[1]:
        return " /*"  # never closed: leave it for the reader to refuse
    return " " + "\n" * comment[0].count("\n")


class Reader:
    def __init__(self, words: Words, file: str) -> None:
        self.words = words
        self.goal = Goal(0, file)
        self.rank = -1  # whose block is open
        self.opened = 0
        self.ranks_seen: set[int] = set()
        self.labels: dict[bytes, int] = {}
        self.undefined: list[tuple[int, bytes, bytes, int]] = []  # ahead of their labels

    def read(self) -> Goal:
        words = self.words
        while words.next_line():
            if words.count() and self.rank < 0:
                self._outside()
            closes = words.spells(words.count() - 1, b"}")
            words.end -= closes
            if words.count():
                self._statement()
            if closes:
                self._close()
        if self.rank >= 0:
            words.line = self.opened
            raise InputError(f"the block of rank {self.rank} is never closed")
        if not self.ranks_seen:
            raise InputError("the schedule has no rank's block")
        return self.goal

    def _outside(self) -> None:
        """Read `num_ranks N` or `rank N {`, and leave the rest of the line."""
        words = self.words
        if not self.goal.ranks:
            if words.count() != 2:
                raise InputError("write num_ranks N")
            ranks = words.number(1, "num_ranks", 0, LARGEST)
            check_ranks(ranks)
            self.goal.ranks, words.first = ranks, 2
            return
        if not (words.spells(0, b"rank") and words.spells(2, b"{")):
            raise InputError(f"expected 'rank N {{', not {words.word(0)!r}")
        self.rank = self._peer(1, 0)
        if self.rank in self.ranks_seen:
            raise InputError(f"rank {self.rank} has a block already")
        self.ranks_seen.add(self.rank)
        self.opened, words.first = words.line, 3

    def _close(self) -> None:
        for line, later, earlier, state in self.undefined:
            for label in (later, earlier):
                if label not in self.labels:
                    self.words.line = line
                    known = [other.decode() for other in list(self.labels)[-1000:]]
                    raise unknown("label", label.decode(), known)
            self.goal.require(self.labels[later], self.labels[earlier], state)
        self.undefined = []
        self.labels = {}
        self.rank = -1

    def _statement(self) -> None:
        words = self.words
        if words.spells(1, b":"):
            label = words.raw(0)
            if label in self.labels:
                raise InputError(
                    f"rank {self.rank} already has an operation labelled {words.word(0)!r}"
                )
            words.first += 2
            self.labels[label] = self._operation()
        elif words.count() == 3 and words.spells(1, b"requires"):
            self._dependency(COMPLETE)
        elif words.count() == 3 and words.spells(1, b"irequires"):
            self._dependency(STARTED)
        else:
            self._operation()

    def _dependency(self, state: int) -> None:
        words = self.words
        later, earlier = self.labels.get(words.raw(0)), self.labels.get(words.raw(2))
        if later is None or earlier is None:
            self.undefined.append((words.line, words.raw(0), words.raw(2), state))
        else:
            self.goal.require(later, earlier, state)

    def _kind(self) -> int:
        words = self.words
        if words.spells(0, b"send"):
            return SEND
        if words.spells(0, b"recv"):
            return RECEIVE
        if words.spells(0, b"calc"):
            return CALC
        if words.spells(0, b"rank"):
            raise InputError(f"the block of rank {self.rank} is not closed yet")
        if words.count() == 3 and words.raw(0) in self.labels:
            raise unknown("dependency", words.word(1), ["requires", "irequires"])
        raise unknown("operation", words.word(0), ["send", "recv", "calc"])

    def _operation(self) -> int:
        words, kind = self.words, self._kind()
        fixed = 2 if kind == CALC else 4
        if words.count() < fixed or words.count() % 2:
            raise InputError(f"write {_FORMS[kind]}, and then pairs such as cpu 1")
        peer = tag = cpu = nic = 0
        if kind == CALC:
            size = words.number(1, "a calc's time", 0, LARGEST)
        elif words.drop_suffix(1, b"b") and words.spells(2, b"to" if kind == SEND else b"from"):
            size = words.number(1, "a size", 0, LARGEST)
            peer = self._peer(3, -1 if kind == RECEIVE else 0)
        else:
            raise InputError(f"write {_FORMS[kind]}")
        for at in range(fixed, words.count(), 2):
            if kind != CALC and words.spells(at, b"tag"):
                tag = words.number(at + 1, "tag", -1, LARGEST)
            elif kind != CALC and words.spells(at, b"nic"):
                nic = words.number(at + 1, "nic", 0, MOST_UNITS - 1)
            elif words.spells(at, b"cpu"):
                cpu = words.number(at + 1, "cpu", 0, MOST_UNITS - 1)
            else:
                options = ["cpu"] if kind == CALC else ["tag", "cpu", "nic"]
                raise unknown("option", words.word(at), options)
        if kind == SEND and tag < 0:
            tag = LARGEST + 1  # a tag like any other, which only a wildcard can ask for
        return self.goal.add(kind, self.rank, size, peer, tag, cpu + (nic << 16), words.line)

    def _peer(self, index: int, lowest: int) -> int:
        rank = self.words.number(index, "a rank", -LARGEST, LARGEST)
        if not lowest <= rank < self.goal.ranks:
            raise InputError(f"rank {rank} does not exist: num_ranks is {self.goal.ranks}")
        return rank

"""Read GOAL, the schedule language of LogGOPSim."""

import re

from dryrank import wording
from dryrank.errors import InputError, unknown
from dryrank.machine.resolve import check_ranks
from dryrank.models.replay.goal import CALC, COMPLETE, RECEIVE, SEND, STARTED, Goal

HEADER = re.compile(r"^[ \t]*num_ranks\b", re.IGNORECASE | re.MULTILINE)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_KINDS = {"send": SEND, "recv": RECEIVE, "calc": CALC}
_STATES = {"requires": COMPLETE, "irequires": STARTED}
_FORMS = {SEND: "send 8b to RANK", RECEIVE: "recv 8b from RANK", CALC: "calc NANOSECONDS"}
LARGEST = 1 << 50  # a size in bytes, a time in nanoseconds, or a tag
MOST_UNITS = 1 << 15


def parse_goal(text: str, file: str) -> Goal:
    """Whatever stands above `num_ranks`, such as a title, is passed over."""
    text = _COMMENT.sub(_blank, text).replace(":", ": ").replace("{", " { ").replace("}", " } ")
    header = HEADER.search(text)
    if header is None:
        raise InputError(f"{file}: a GOAL schedule starts with num_ranks, and this has none")
    reader = Reader(file, text.count("\n", 0, header.start()))
    try:
        goal = reader.read(text[header.start() :].split("\n"))
    except InputError as error:
        raise InputError(f"{file}:{reader.line}: {error}") from None
    if cycle := goal.cycle():
        lines = [goal.line[operation] for operation in cycle]
        raise InputError(
            f"{file}:{min(lines)}: a dependency cycle in rank {goal.rank[cycle[0]]}, through "
            f"the operations at line{'s' * (len(lines) > 1)} {wording.spans(lines)}"
        )
    return goal


def _blank(comment: re.Match[str]) -> str:
    if comment[0].startswith("/*") and not comment[1]:
        return " /*"  # never closed: leave it for the reader to refuse
    return " " + "\n" * comment[0].count("\n")


class Reader:
    def __init__(self, file: str, line: int) -> None:
        self.line = line
        self.goal = Goal(0, file)
        self.rank = -1  # whose block is open
        self.opened = 0
        self.ranks_seen: set[int] = set()
        self.labels: dict[str, int] = {}
        self.undefined: list[tuple[int, list[str]]] = []  # dependencies ahead of their labels

    def read(self, lines: list[str]) -> Goal:
        for line in lines:
            self.line += 1
            words = line.split()
            if words and self.rank < 0:
                words = self._outside(words)
            if words and words[-1] == "}":
                if len(words) > 1:
                    self._statement(words[:-1])
                self._close()
            elif words:
                self._statement(words)
        if self.rank >= 0:
            self.line = self.opened
            raise InputError(f"the block of rank {self.rank} is never closed")
        if not self.ranks_seen:
            raise InputError("the schedule has no rank's block")
        return self.goal

    def _outside(self, words: list[str]) -> list[str]:
        """Read `num_ranks N` or `rank N {`, and return the rest of the line."""
        if not self.goal.ranks:
            if len(words) != 2:
                raise InputError("write num_ranks N")
            self.goal.ranks = self._number(words[1], "num_ranks", 0, LARGEST)
            check_ranks(self.goal.ranks)
            return []
        if len(words) < 3 or words[0].lower() != "rank" or words[2] != "{":
            raise InputError(f"expected 'rank N {{', not {' '.join(words)[:60]!r}")
        self.rank = self._peer(words[1], 0)
        if self.rank in self.ranks_seen:
            raise InputError(f"rank {self.rank} has a block already")
        self.ranks_seen.add(self.rank)
        self.opened = self.line
        return words[3:]

    def _close(self) -> None:
        for line, words in self.undefined:
            for label in (words[0], words[2]):
                if label not in self.labels:
                    self.line = line
                    raise unknown("label", label, list(self.labels)[-1000:])
            self._statement(words)
        self.undefined = []
        self.labels = {}
        self.rank = -1

    def _statement(self, words: list[str]) -> None:
        if len(words) == 3 and words[1].lower() in _STATES:
            if words[0] in self.labels and words[2] in self.labels:
                state = _STATES[words[1].lower()]
                self.goal.require(self.labels[words[0]], self.labels[words[2]], state)
            else:
                self.undefined.append((self.line, words))
            return
        if len(words) > 1 and words[1] == ":":
            words = [words[0] + ":", *words[2:]]
        label = words[0]
        if not label.endswith(":"):
            self._operation(words)
        elif label[:-1] in self.labels:
            raise InputError(f"rank {self.rank} already has an operation labelled {label[:-1]!r}")
        else:
            self.labels[label[:-1]] = self._operation(words[1:] or [""])

    def _operation(self, words: list[str]) -> int:
        kind = _KINDS.get(words[0].lower(), -1)
        if kind < 0:
            if len(words) == 3 and words[0] in self.labels:
                raise unknown("dependency", words[1], _STATES)
            if words[0].lower() == "rank":
                raise InputError(f"the block of rank {self.rank} is not closed yet")
            raise unknown("operation", words[0], _KINDS)
        fixed = 2 if kind == CALC else 4
        if len(words) < fixed or len(words) % 2:
            raise InputError(f"write {_FORMS[kind]}, and then pairs such as cpu 1")
        lowest = -1 if kind == RECEIVE else 0
        peer = tag = cpu = nic = 0
        if kind == CALC:
            size = self._number(words[1], "a calc's time", 0, LARGEST)
        elif words[1][-1] in "bB" and words[2].lower() == ("to" if kind == SEND else "from"):
            size = self._number(words[1][:-1], "a size", 0, LARGEST)
            peer = self._peer(words[3], lowest)
        else:
            raise InputError(f"write {_FORMS[kind]}")
        for at in range(fixed, len(words), 2):
            option = words[at].lower()
            if option == "cpu":
                cpu = self._number(words[at + 1], option, 0, MOST_UNITS - 1)
            elif option == "nic" and kind != CALC:
                nic = self._number(words[at + 1], option, 0, MOST_UNITS - 1)
            elif option == "tag" and kind != CALC:
                tag = self._number(words[at + 1], option, -1, LARGEST)
            else:
                raise unknown("option", option, ["cpu"] if kind == CALC else ["tag", "cpu", "nic"])
        if kind == SEND and tag < 0:
            tag = LARGEST + 1  # a tag like any other, which only a wildcard can ask for
        return self.goal.add(kind, self.rank, size, peer, tag, cpu + (nic << 16), self.line)

    def _peer(self, word: str, lowest: int) -> int:
        rank = self._number(word, "a rank", -LARGEST, LARGEST)
        if not lowest <= rank < self.goal.ranks:
            raise InputError(f"rank {rank} does not exist: num_ranks is {self.goal.ranks}")
        return rank

    def _number(self, word: str, what: str, lowest: int, highest: int) -> int:
        try:
            number = int(word)
        except ValueError:
            raise InputError(f"{what} is a whole number, not {word[:40]!r}") from None
        if not lowest <= number <= highest:
            raise InputError(f"{what} is from {lowest} to {highest:,}, not {word[:40]}")
        return number

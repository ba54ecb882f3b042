# cython: boundscheck=False, wraparound=False
"""Cut text into lines of words, without making a string of each: schedules run to gigabytes."""

from array import array

from dryrank.errors import InputError

MOST_WORDS = 64
MOST_DIGITS = 18  # as many as always fit in 64 bits
NEWLINE, SPACE, PLUS, MINUS, ZERO, NINE, COLON, OPEN, CLOSE = b"\n +-09:{}"
CAPITAL_A, CAPITAL_Z, SMALL_A = b"AZa"


class Words:
    """One line at a time, whose words go from `first` up to `end`. A colon or a brace is a word."""

    def __init__(self, text: str, line: int) -> None:
        self.text = text.replace("\N{NO-BREAK SPACE}", " ").encode() + b"\n"
        self.at = 0
        self.line = line
        self.first = self.end = 0
        self.starts = array("q", [0] * MOST_WORDS)
        self.stops = array("q", [0] * MOST_WORDS)

    def next_line(self) -> bool:
        text, at, count = self.text, self.at, 0
        if at == len(text):
            return False
        self.line += 1
        while text[at] != NEWLINE:
            start, at = at, at + 1
            if text[start] <= SPACE:
                continue
            if _is_plain(text[start]):
                while _is_plain(text[at]):
                    at += 1
            if count == MOST_WORDS:
                raise InputError("too many words: write one statement a line")
            self.starts[count], self.stops[count] = start, at
            count += 1
        self.at, self.first, self.end = at + 1, 0, count
        return True

    def count(self) -> int:
        return self.end - self.first

    def spells(self, index: int, keyword: bytes) -> bool:
        """Whether the line has this word there, in either case."""
        index += self.first
        if not self.first <= index < self.end:
            return False
        start = self.starts[index]
        if self.stops[index] - start != len(keyword):
            return False
        for at in range(len(keyword)):  # noqa: SIM110  # a generator would not be compiled
            if _lower(self.text[start + at]) != keyword[at]:
                return False
        return True

    def drop_suffix(self, index: int, letter: bytes) -> bool:
        index += self.first
        if _lower(self.text[self.stops[index] - 1]) != letter[0]:
            return False
        self.stops[index] -= 1
        return True

    def raw(self, index: int) -> bytes:
        return self.text[self.starts[self.first + index] : self.stops[self.first + index]]

    def word(self, index: int) -> str:
        return self.raw(index).decode()[:60] if index < self.count() else ""

    def number(self, index: int, what: str, lowest: int, highest: int) -> int:
        start, stop = self.starts[self.first + index], self.stops[self.first + index]
        negative = self.text[start] == MINUS
        if negative or self.text[start] == PLUS:
            start += 1
        value, at = 0, start
        while at < stop and ZERO <= self.text[at] <= NINE:
            if at - start < MOST_DIGITS:
                value = 10 * value + self.text[at] - ZERO
            at += 1
        if at < stop or start >= stop:
            raise InputError(f"{what} is a whole number, not {self.word(index)!r}")
        value = -value if negative else value
        if stop - start > MOST_DIGITS or not lowest <= value <= highest:
            raise InputError(f"{what} is from {lowest} to {highest:,}, not {self.word(index)}")
        return value


def _is_plain(byte: int) -> bool:
    return byte > SPACE and byte != COLON and byte != OPEN and byte != CLOSE


def _lower(byte: int) -> int:
    return byte + SMALL_A - CAPITAL_A if CAPITAL_A <= byte <= CAPITAL_Z else byte

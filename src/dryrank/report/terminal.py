"""Render a document as text."""

import os
import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO, assert_never

from dryrank.report import document as doc
from dryrank.report import text_charts

BOLD, DIM = "1", "2"
SEVERITY = {"error": "1;31", "warning": "1;33", "advice": "1;36"}
BAR_WIDTH = 30
INDENT = "  "

# Control characters but the newline, and the marks that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ASCII = str.maketrans(
    dict(zip("µ█▒░▓·─│┤┬└×−–", "u#=-%.-|+++x--", strict=True))
    | {"→": "->", "…": "...", "≤": "<=", "≥": ">="}
)

Line = tuple[str, str]  # text, and the code of its style


def harmless(text: str) -> str:
    """Spell out the characters that a terminal would obey."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.expandtabs(4))


def show(document: doc.Document, stream: TextIO) -> None:
    """Write to a stream, with the width, colour and characters that it can take."""
    colour = stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    width = min(shutil.get_terminal_size().columns, 100) if stream.isatty() else 88
    text = render(document, max(width, 40), colour)
    if not (stream.encoding or "utf").lower().startswith("utf"):
        text = text.translate(_ASCII).encode("ascii", "backslashreplace").decode()
    stream.write(text.encode(errors="backslashreplace").decode())
    stream.flush()


def render(document: doc.Document, width: int = 88, colour: bool = False) -> str:
    verdict = (document.verdict, SEVERITY["error"] if document.failed else BOLD)
    rendered = []
    for text, style in [verdict, *_blocks(document.blocks, width)]:
        line = harmless(text).rstrip()
        rendered.append(f"\x1b[{style}m{line}\x1b[0m" if colour and style and line else line)
    return "\n".join(rendered) + "\n"


def _blocks(blocks: Iterable[doc.Block], width: int) -> Iterator[Line]:
    for block in blocks:
        if lines := list(_block(block, width)):
            yield "", ""
            yield from lines


def _block(block: doc.Block, width: int) -> Iterable[Line]:
    match block:
        case doc.Heading():
            return [(block.text, BOLD)]
        case doc.Text():
            return [(line, "") for line in _wrapped(block.text, width)]
        case doc.Code():
            return _titled("", block.text.splitlines())
        case doc.Facts():
            return _titled("", _aligned(block.rows, [False, False]))
        case doc.Table():
            return _table(block)
        case doc.Source():
            rows = [(line.place, line.code, line.note) for line in block.lines]
            return _titled(block.title, _aligned(rows, [False] * 3))
        case doc.Notice():
            return _notice(block, width)
        case doc.BarChart():
            bars = [(name, value, share, _bar(part)) for name, part, value, share in block.rows()]
            return _titled(block.title, _aligned(bars, [False, True, True, False]))
        case doc.LineChart():
            return _titled(block.title, text_charts.line_chart(block, width))
        case doc.Panels():
            return _block(block.charts[0], width)
        case doc.Gantt():
            return _titled(block.title, text_charts.gantt(block, width))
        case doc.Figure():
            return _titled(block.title, block.text.splitlines()) if block.text else []
        case doc.Interactive() | doc.PageOnly():
            return []
        case _:
            assert_never(block)


def _wrapped(text: str, width: int, lead: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _titled(title: str, lines: Iterable[str]) -> list[Line]:
    return ([(title, BOLD)] if title else []) + [(INDENT + line, "") for line in lines]


def _bar(length: float) -> str:
    return "█" * round(min(length, 1) * BAR_WIDTH) if length > 0 else ""


def _aligned(rows: Sequence[Sequence[str]], right: Sequence[bool]) -> Iterator[str]:
    cells = [[harmless(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "   ".join(
            cell.rjust(width) if to_right else cell.ljust(width)
            for cell, width, to_right in zip(row, widths, right, strict=True)
            if width
        )


def _table(table: doc.Table) -> Iterator[Line]:
    head, *body = _aligned([table.columns, *table.cells()], table.numeric())
    yield from _titled(table.title, [])
    yield INDENT + head, DIM
    for index, row in enumerate(body):
        yield ("* " + row, BOLD) if index in table.marked else (INDENT + row, "")


def _notice(notice: doc.Notice, width: int) -> Iterator[Line]:
    if notice.headline:
        yield notice.headline, SEVERITY[notice.severity]
    lines = list(_blocks(notice.body, width))
    if notice.fix or notice.replay:
        lines += [("", ""), *((line, "") for line in _wrapped(notice.fix, width, "fix:     "))]
    if notice.replay:
        lines.append((f"replay:  {notice.replay}", ""))
    yield from lines if notice.headline else lines[1:]

"""Output of the OSU and Intel MPI benchmarks and of `mpi4py.bench`, as it sits in a job's log."""

import math
import re
from pathlib import Path

from dryrank.analysis.calibration.measurements import Benchmark, Table
from dryrank.errors import InputError
from dryrank.formats.files import read_text

MAX_BYTES = 16 << 20

# What srun --label, Open MPI's --tag-output and Hydra's -prepend-rank put before each line.
_RANK_LABEL = re.compile(r"^\s*(?:\d+: |\[\d+,\d+\]<std\w+>:|\[\d+\] )")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_OSU_TITLE = re.compile(r"#\s*OSU MPI\S* (.*?) Test\b", re.I)
_IMB_TITLE = re.compile(r"#\s*Benchmarking (\S+)", re.I)
_MPI4PY_TITLE = re.compile(r"#\s*MPI PingPong Test", re.I)
_MPI4PY_ROW = re.compile(r"\d+\s+\S+\s+\|\s+\S+\s+\S+\s+\S+\s+\d+$")
_OSU_BENCHMARKS = {
    "latency": Benchmark.PING_PONG,
    "bandwidth": Benchmark.STREAM,
    "multiple bandwidth / message rate": Benchmark.MANY_STREAMS,
}


def read_benchmark_output(path: Path) -> list[Table]:
    """Every table in a file. Those that say nothing of one message come without their rows."""
    tables: list[Table] = []
    text = read_text(path, limit=MAX_BYTES)
    lines = [
        " ".join(_RANK_LABEL.sub("", line).split()) for line in _COLOUR.sub("", text).splitlines()
    ]
    if len(lines) > 1 and not text.endswith("\n") and _is_cut_short(lines[-1], lines[-2]):
        lines.pop()
    for number, line in enumerate(lines, 1):
        place = f"{path}:{number}"
        if table := _titled(line, place):
            tables.append(table)
            continue
        if _MPI4PY_ROW.match(line) and not (tables and tables[-1].suite == "mpi4py.bench"):
            tables.append(Table("mpi4py.bench", "pingpong", Benchmark.PING_PONG, place))
        if tables and tables[-1].benchmark is not None:
            _add_line(tables[-1], line, place)
    if not tables:
        problem = "no benchmark's title was found" if text.strip() else "the file is empty"
        raise InputError(
            f"{path}:1: {problem}; expected the output of osu_latency, IMB-MPI1 PingPong or "
            "mpi4py.bench pingpong, with its lines that start with #"
        )
    return tables


def _is_cut_short(last: str, before: str) -> bool:
    """Whether the job ended while it wrote this row."""
    fewer = last.count(" ") < before.count(" ") or last.count(".") < before.count(".")
    return fewer and _is_row(last.split()) and _is_row(before.split())


def _titled(line: str, place: str) -> Table | None:
    if title := _OSU_TITLE.match(line):
        return Table("OSU", title[1], _OSU_BENCHMARKS.get(title[1].lower()), place)
    if title := _IMB_TITLE.match(line):
        ping_pong = title[1].lower() == "pingpong"
        return Table("IMB", title[1], Benchmark.PING_PONG if ping_pong else None, place)
    if _MPI4PY_TITLE.match(line):
        return Table("mpi4py.bench", "pingpong", Benchmark.PING_PONG, place)
    return None


def _add_line(table: Table, line: str, place: str) -> None:
    words = line.replace("|", " ").split()
    if "additional process" in line.lower():
        table.may_share_node = True
    elif _is_row(words):
        column = _column(table, words)
        size, value = _number(words, 0, place), _number(words, column, place)
        if table.benchmark is Benchmark.MANY_STREAMS:
            seconds = value and 1 / value
        elif table.benchmark is Benchmark.PING_PONG and table.suite != "mpi4py.bench":
            seconds = value * 1e-6
        elif column == 2:
            seconds = value
        elif value >= 0.1:
            seconds = size / (value * 1e6)
        else:
            return  # MB/s to two places: too few digits to give a time
        if not seconds:
            raise InputError(f"{place}: a message cannot take no time: {line[:80]!r}")
        table.rows.append((int(size), seconds))


def _is_row(words: list[str]) -> bool:
    """Whether a line is a size and its figures, and not a launcher's or a skipped size's."""
    if not words or not words[0].lstrip("-").isdecimal():
        return False
    if any(word.lower().startswith(("time-out", "out-of-mem", "int-overflow")) for word in words):
        return False
    return sum(word[0].isalpha() for word in words[1:4]) < 2


def _column(table: Table, words: list[str]) -> int:
    """The column with the most digits of the time: IMB's MB differ by version."""
    if table.suite == "IMB" or table.benchmark is Benchmark.MANY_STREAMS:
        return 2
    return 2 if table.suite == "mpi4py.bench" and len(words) > 2 else 1


def _number(words: list[str], column: int, place: str) -> float:
    if column >= len(words):
        raise InputError(f"{place}: the row {' '.join(words)[:80]!r} lacks a column")
    try:
        value = float(words[column])
    except ValueError:
        value = math.nan
    if not (value == 0 or 1e-15 < value < 1e15):
        raise InputError(f"{place}: expected a number above zero, not {words[column][:80]!r}")
    return value

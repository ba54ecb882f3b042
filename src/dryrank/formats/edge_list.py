"""Read a graph that is written one edge a line."""

import ast
import csv
import re
from contextlib import suppress

from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.formats.graph_file import MAX_EDGES, Edge, GraphFile, Node

MOST_TITLES = 20

_COMMENT = re.compile(r"(^|\s)(#|%|//).*")
_ARROWS = ("-", "--", "->", "<->")
_HEADINGS = {
    **dict.fromkeys(("source", "src", "from", "node1"), "source"),
    **dict.fromkeys(("target", "destination", "dst", "dest", "to", "node2"), "target"),
}


def parse_edge_list(text: str, path: FilePath, extra_columns: tuple[str, ...]) -> GraphFile:
    """Two names a line, then values: by column, as `key=value`, or as a dict.

    A header, if there is one, names the columns instead, and titles above it are passed over.

    >>> parse_edge_list("a b 2 latency=1us", "net.edges", ("width",)).edges
    [Edge(source='a', target='b', attributes={'width': '2', 'latency': '1us'}, line=1)]
    """
    graph = GraphFile(directed=True)
    columns = ["source", "target", *extra_columns]
    rows = text.split("\n")
    titles = _rows_above_header(rows)
    for line, row in enumerate(rows[titles:], titles + 1):
        try:
            cells, attributes = _split(row)
            if not any(cells):
                continue
            if not graph.edges and (header := _header(cells)):
                columns = header
                continue
            attributes |= _values(cells, columns)
            if len(graph.edges) == MAX_EDGES:
                raise InputError(f"past the limit of {MAX_EDGES:,} edges")
        except (InputError, csv.Error) as error:
            raise InputError(f"{path}:{line}: {error}") from None
        ends = attributes.pop("source"), attributes.pop("target")
        graph.edges.append(Edge(*ends, attributes, line))
        for name in ends:
            if name not in graph.nodes:
                graph.nodes[name] = Node({}, line)
    return graph


def _rows_above_header(rows: list[str]) -> int:
    for above, row in enumerate(rows[:MOST_TITLES]):
        with suppress(InputError, csv.Error):
            cells = _split(row)[0]
            if _header(cells):
                # Nodes may be called source and target too, but then other edges lead to them.
                ends = "|".join(cell for cell in cells if cell.lower() in _HEADINGS)
                naming = filter(re.compile(rf"\b({ends})\b").search, rows)
                return above if above and sum(1 for _ in naming) == 1 else 0
    return 0


def _split(row: str) -> tuple[list[str], dict[str, str]]:
    row, brace, rest = _COMMENT.sub("", row).replace("\t", " ").partition("{")
    delimiter = next((mark for mark in ";," if mark in row), " ")
    cells = next(csv.reader([row.strip()], delimiter=delimiter, skipinitialspace=True), [])
    cells = [cell.strip() for cell in cells]
    if len(cells) > 2 and cells[1] in _ARROWS:
        del cells[1]
    if not brace:
        return cells, {}
    try:  # as NetworkX writes attributes
        return cells, {str(key): str(value) for key, value in ast.literal_eval("{" + rest).items()}
    except (AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        raise InputError(f"{(brace + rest)[:40]!r} is not a dict of attributes") from None


def _header(cells: list[str]) -> list[str] | None:
    columns = [_HEADINGS.get(cell.lower(), cell.lower()) for cell in cells]
    return columns if "source" in columns and "target" in columns else None


def _values(cells: list[str], columns: list[str]) -> dict[str, str]:
    values = {}
    for position, cell in enumerate(cells):
        key, equals, value = cell.partition("=")
        if equals:
            values[key.strip()] = value.strip()
        elif cell and position >= len(columns):
            raise InputError(f"{cell[:40]!r} is one value too many; a line holds one edge")
        elif cell:
            values[columns[position]] = cell
    if "source" not in values or "target" not in values:
        raise InputError(f"expected two nodes, such as '0 1', not {' '.join(cells).strip()[:40]!r}")
    return values

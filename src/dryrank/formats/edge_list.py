"""Read a graph that is written one edge a line."""

import ast
import csv
import re

from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.formats.graph_file import MAX_EDGES, Edge, GraphFile, Node

_COMMENT = re.compile(r"(^|\s)(#|%|//).*")
_HEADERS = {
    *(("source", "target"), ("source", "destination"), ("src", "dst"), ("src", "dest")),
    *(("from", "to"), ("node1", "node2")),
}


def parse_edge_list(text: str, path: FilePath, columns: tuple[str, ...]) -> GraphFile:
    """Two names a line, then values: for `columns` or a header's, as `key=value`, or as a dict.

    >>> parse_edge_list("a b 2 latency=1us", "net.edges", ("width",)).edges
    [Edge(source='a', target='b', attributes={'width': '2', 'latency': '1us'}, line=1)]
    """
    graph = GraphFile(directed=True)
    for line, row in enumerate(text.split("\n"), 1):
        try:
            cells, attributes = _split(row)
            if not any(cells):
                continue
            if not graph.edges and tuple(cell.lower() for cell in cells[:2]) in _HEADERS:
                columns = tuple(cell.lower() for cell in cells[2:])
                continue
            attributes |= _values(cells, columns)
            if len(graph.edges) == MAX_EDGES:
                raise InputError(f"past the limit of {MAX_EDGES:,} edges")
        except (InputError, csv.Error) as error:
            raise InputError(f"{path}:{line}: {error}") from None
        graph.edges.append(Edge(cells[0], cells[1], attributes, line))
        for name in cells[:2]:
            if name not in graph.nodes:
                graph.nodes[name] = Node({}, line)
    return graph


def _split(row: str) -> tuple[list[str], dict[str, str]]:
    row, brace, rest = _COMMENT.sub("", row).strip().partition("{")
    delimiter = next((mark for mark in "\t;," if mark in row), " ")
    cells = next(csv.reader([row], delimiter=delimiter, skipinitialspace=True), [])
    cells = [cell.strip() for cell in cells]
    if delimiter in "\t " and '"' not in row and "" in cells:
        cells = row.split()  # columns lined up with blanks
    if not brace:
        return cells, {}
    try:  # as NetworkX writes attributes
        return cells, {str(key): str(value) for key, value in ast.literal_eval("{" + rest).items()}
    except (AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        raise InputError(f"{(brace + rest)[:40]!r} is not a dict of attributes") from None


def _values(cells: list[str], columns: tuple[str, ...]) -> dict[str, str]:
    if len(cells) < 2 or not all(cells[:2]):
        raise InputError(f"expected two nodes, such as '0 1', not {' '.join(cells)[:40]!r}")
    values = {}
    for position, cell in enumerate(cells[2:]):
        key, equals, value = cell.partition("=")
        if equals:
            values[key.strip()] = value.strip()
        elif cell and position >= len(columns):
            raise InputError(f"{cell[:40]!r} is one value too many; a line holds one edge")
        elif cell:
            values[columns[position]] = cell
    return values

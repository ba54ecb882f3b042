"""Read tasks and their edges from a file in any of the formats."""

import re
from pathlib import Path

from dryrank.engine.garbage import no_garbage_collection
from dryrank.errors import InputError
from dryrank.formats import files
from dryrank.formats.graph_file import GraphFile
from dryrank.formats.task_attributes import listing_of
from dryrank.models.graphs.listing import Listing

SIZE_LIMIT = 256 * 2**20

_COMMENTS = re.compile(r"(?: \s+ | \#[^\n]* | //[^\n]* | /\*.*?\*/ )*+", re.VERBOSE | re.DOTALL)
_OPENINGS = {
    ".json": re.compile(r"\{"),
    ".graphml": re.compile("<"),
    ".stg": re.compile(r"\d"),
    ".dot": re.compile(r"(strict|digraph|graph)\b", re.IGNORECASE),
}


@no_garbage_collection()
def read_tasks(path: files.FilePath, cost: str | None = None) -> Listing:
    """The content tells the format; failing that, the name tells whose complaint to give."""
    text = files.read_text(path, SIZE_LIMIT)
    comments = _COMMENTS.match(text)
    start = comments.end() if comments else 0
    if start == len(text):
        raise InputError(f"{path}: the file is empty")
    openings = (kind for kind, opening in _OPENINGS.items() if opening.match(text, start))
    kind = next(openings, Path(path).suffix.lower())
    if kind in (".stg", ".json") and cost is not None:
        raise InputError(f"{path}: only DOT and GraphML have attributes to take costs from")
    if kind == ".stg":
        from dryrank.formats.stg import parse_stg

        return parse_stg(text, path)
    if kind == ".json":
        from dryrank.formats.wfformat import parse_wfformat

        return parse_wfformat(text, path)
    if kind in (".dot", ".gv"):
        from dryrank.formats.dot import parse_dot

        return _with_attributes(parse_dot(text, path), str(path), cost)
    if kind == ".graphml":
        from dryrank.formats.graphml import graph_of
        from dryrank.formats.xml_tree import parse_xml

        return _with_attributes(graph_of(parse_xml(text, path), path), str(path), cost)
    line = text.count("\n", 0, start) + 1
    raise InputError(f"{path}:{line}: not a task graph in STG, WfFormat, DOT or GraphML")


def _with_attributes(graph: GraphFile, path: str, cost: str | None) -> Listing:
    nodes = [(name, node.attributes, f"{path}:{node.line}") for name, node in graph.nodes.items()]
    edges = [(*edge[:3], f"{path}:{edge.line}") for edge in graph.edges]
    return listing_of(path, nodes, edges, graph.directed, cost)

"""Read Graphviz's DOT language: nodes, edges and attributes, inside subgraphs too."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise, product

from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.formats.graph_file import MAX_DEFAULTS, MAX_EDGES, Edge, GraphFile, Node

MAX_DEPTH = 100

_TOKEN = re.compile(
    r"""(?: \s+ | //[^\n]* | \#[^\n]* | /\*.*?\*/ )*+
    (?: (?P<mark> -> | -- | [{}\[\];,=:+] )
      | (?P<word> (?!\d) (?: \w+ | [^\s\x00-\x7f] )++
              | -?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w* )
      | "(?P<quoted> (?:[^"\\]++|\\.)*+ )"
      | (?P<html> < ) | (?P<end> \Z ) | (?P<stray> . ) )""",
    re.VERBOSE | re.DOTALL,
)
_ANGLE = re.compile("[<>]")
_KEYWORDS = frozenset(("strict", "graph", "digraph", "subgraph", "node", "edge"))
_UNCLOSED = {'"': "a quotation mark is never closed", "/": "a comment is never closed"}


def parse_dot(text: str, path: FilePath) -> GraphFile:
    """
    >>> [edge[:3] for edge in parse_dot("digraph { a -> {b c} [size=8] }", "g.dot").edges]
    [('a', 'b', {'size': '8'}), ('a', 'c', {'size': '8'})]
    """
    return _Parser(text, path).graph


def _tokens(text: str, path: FilePath) -> Iterator[tuple[str, str, int]]:
    """Each token's kind ("name", "end", or the keyword or mark itself), text and line."""
    position = counted = 0
    line = 1
    while match := _TOKEN.match(text, position):
        kind = str(match.lastgroup)
        start, position, value = match.start(kind), match.end(), match[kind]
        line += text.count("\n", counted, start)
        counted = start
        if kind == "mark":
            yield value, value, line
        elif kind == "word":
            yield value.lower() if value.lower() in _KEYWORDS else "name", value, line
        elif kind == "quoted":
            yield "name", value.replace("\\\n", "").replace('\\"', '"'), line
        elif kind == "html":
            position = _end_of_html(text, start, f"{path}:{line}")
            yield "name", text[start + 1 : position - 1], line
        elif kind == "end":
            yield "end", "", line
        else:
            unclosed = value == '"' or text.startswith("/*", start)
            cause = _UNCLOSED[value] if unclosed else f"{value!r} must be inside quotation marks"
            raise InputError(f"{path}:{line}: {cause}")


def _end_of_html(text: str, start: int, place: str) -> int:
    depth = 0
    for angle in _ANGLE.finditer(text, start):
        depth += 1 if angle[0] == "<" else -1
        if not depth:
            return angle.end()
    raise InputError(f"{place}: a '<' is never closed")


@dataclass
class _Subgraph:
    """What it has when it is opened again: its nodes, and the defaults that it set itself."""

    members: dict[str, None] = field(default_factory=dict)
    node: dict[str, str] = field(default_factory=dict)
    edge: dict[str, str] = field(default_factory=dict)


class _Parser:
    def __init__(self, text: str, path: FilePath) -> None:
        self.path = path
        self.tokens = _tokens(text, path)
        self.kind, self.text, self.line = next(self.tokens)
        self.subgraphs: dict[str, _Subgraph] = {}
        self.strict = self.accept("strict")
        self.known_edges: dict[tuple[str, ...], int] = {}  # in a strict graph
        self.graph = GraphFile(directed=self.accept("digraph"))
        if not self.graph.directed:
            self.take("graph", "'graph' or 'digraph'")
        self.accept("name")
        self.block(_Subgraph(), {}, {}, 0)
        self.accept(";")
        self.take("end", "the end of the file, which may hold one graph")

    def fail(self, cause: str) -> InputError:
        return InputError(f"{self.path}:{self.line}: {cause}")

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.kind, self.text, self.line = next(self.tokens)
        return True

    def take(self, kind: str, wanted: str) -> str:
        text = self.text
        if not self.accept(kind):
            seen = "the end of the file" if self.kind == "end" else repr(text[:40])
            raise self.fail(f"expected {wanted}, not {seen}")
        return text

    def name(self, wanted: str) -> str:
        name = self.take("name", wanted)
        while self.accept("+"):
            name += self.take("name", "a string after '+'")
        return name

    def attributes(self) -> dict[str, str]:
        found = {}
        while self.accept("["):
            while not self.accept("]"):
                key = self.name("an attribute or ']'")
                found[key] = self.name(f"a value for {key[:40]}") if self.accept("=") else "true"
                if not self.accept(","):
                    self.accept(";")
        return found

    def defaults(self, earlier: dict[str, str], own: dict[str, str]) -> dict[str, str]:
        own.update(self.attributes())
        found = earlier | own
        if len(found) > MAX_DEFAULTS:
            raise self.fail(f"past the limit of {MAX_DEFAULTS} default attributes")
        return found

    def block(self, own: _Subgraph, node: dict[str, str], edge: dict[str, str], depth: int) -> None:
        """Read `{ ... }` under these default attributes."""
        if depth > MAX_DEPTH:
            raise self.fail(f"subgraphs are nested past the limit of {MAX_DEPTH}")
        self.take("{", "'{'")
        node, edge = node | own.node, edge | own.edge
        while not self.accept("}"):
            if self.kind in ("name", "subgraph", "{"):
                own.members.update(dict.fromkeys(self.statement(node, edge, depth)))
            elif self.accept("node"):
                node = self.defaults(node, own.node)
            elif self.accept("edge"):
                edge = self.defaults(edge, own.edge)
            elif self.accept("graph"):
                self.attributes()
            else:
                self.take(";", "a node or '}'")

    def statement(self, node: dict[str, str], edge: dict[str, str], depth: int) -> list[str]:
        is_subgraph = self.kind != "name"
        groups, lines = [self.operand(node, edge, depth)], []
        arrow, kind = ("->", "digraph") if self.graph.directed else ("--", "graph")
        while self.kind in ("->", "--"):
            lines.append(self.line)
            self.take(arrow, f"{arrow!r}, since this is a {kind}")
            groups.append(self.operand(node, edge, depth))
        attributes = self.attributes()
        if not lines and not is_subgraph:
            for name in groups[0]:
                self.graph.nodes[name].attributes.update(attributes)
        for (sources, targets), line in zip(pairwise(groups), lines, strict=True):
            if len(self.graph.edges) + len(sources) * len(targets) > MAX_EDGES:
                raise InputError(f"{self.path}:{line}: past the limit of {MAX_EDGES:,} edges")
            merged = edge | attributes
            for source, target in product(sources, targets):
                self.add_edge(Edge(source, target, merged, line), attributes)
        return [name for group in groups for name in group]

    def add_edge(self, edge: Edge, stated: dict[str, str]) -> None:
        edges = self.graph.edges
        if self.strict:
            ends = edge[:2] if self.graph.directed else tuple(sorted(edge[:2]))
            first = self.known_edges.setdefault(ends, len(edges))
            if first < len(edges):
                edges[first] = edges[first]._replace(
                    attributes={**edges[first].attributes, **stated}
                )
                return
        edges.append(edge)

    def operand(self, node: dict[str, str], edge: dict[str, str], depth: int) -> list[str]:
        """The nodes at one end of an edge: a subgraph, or names with commas between."""
        if self.accept("subgraph") or self.kind == "{":
            own = _Subgraph()
            if self.kind == "name":
                own = self.subgraphs.setdefault(self.name("a name"), own)
            if self.kind == "{":
                self.block(own, node, edge, depth + 1)
            return list(own.members)
        names: list[str] = []
        while not names or self.accept(","):
            line, name = self.line, self.name("a node")
            if self.accept("="):  # an attribute of the graph
                self.name(f"a value for {name[:40]}")
                break
            while self.accept(":"):
                self.name("a port")
            if name not in self.graph.nodes:
                self.graph.nodes[name] = Node(dict(node), line)
            names.append(name)
        return names

"""Read GraphML: nodes, edges and their data by attribute name, in nested graphs too."""

from dryrank.errors import InputError, unknown
from dryrank.formats.files import FilePath
from dryrank.formats.graph_file import MAX_DEFAULTS, MAX_EDGES, Edge, GraphFile, Node
from dryrank.formats.xml_tree import Element


def graph_of(root: Element, path: FilePath) -> GraphFile:
    graphs = root.named("graph")
    if root.tag != "graphml" or len(graphs) != 1:
        line = graphs[1].line if len(graphs) > 1 else root.line
        raise InputError(f"{path}:{line}: expected a <graphml> element that holds one <graph>")
    keys = _Keys(root, path)
    usually_directed = graphs[0].attributes.get("edgedefault") != "undirected"
    graph = GraphFile(directed=usually_directed)
    for element in graphs[0].walk():
        if element.tag == "node":
            name = _required(element, "id", path)
            if name in graph.nodes:
                raise InputError(
                    f"{path}:{element.line}: node {name[:80]!r} "
                    f"is already on line {graph.nodes[name].line}"
                )
            graph.nodes[name] = Node(keys.data_of(element), element.line)
        elif element.tag == "edge":
            if len(graph.edges) == MAX_EDGES:
                raise InputError(f"{path}:{element.line}: past the limit of {MAX_EDGES:,} edges")
            source, target = (_required(element, end, path) for end in ("source", "target"))
            graph.edges.append(Edge(source, target, keys.data_of(element), element.line))
            stated = element.attributes.get("directed")
            directed = usually_directed if stated is None else stated in ("true", "1")
            if len(graph.edges) > 1 and directed != graph.directed:
                raise InputError(f"{path}:{element.line}: directed and undirected edges are mixed")
            graph.directed = directed
        elif element.tag in ("hyperedge", "locator"):
            raise InputError(f"{path}:{element.line}: <{element.tag}> is not supported")
    for edge in graph.edges:
        for name in (edge.source, edge.target):
            if name not in graph.nodes:
                raise InputError(f"{path}:{edge.line}: {unknown('node', name, graph.nodes)}")
    return graph


class _Keys:
    """The <key> declarations: each attribute's name, and its default."""

    def __init__(self, root: Element, path: FilePath) -> None:
        self.path = path
        self.names: dict[str, str] = {}
        self.defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
        for key in root.named("key"):
            identifier = _required(key, "id", path)
            name = self.names[identifier] = key.attributes.get("attr.name", identifier)
            for tag, defaults in self.defaults.items():
                if key.attributes.get("for", "all") in (tag, "all"):
                    defaults.update((name, default.text) for default in key.named("default"))
                if len(defaults) > MAX_DEFAULTS:
                    cause = f"past the limit of {MAX_DEFAULTS} default attributes"
                    raise InputError(f"{path}:{key.line}: {cause}")

    def data_of(self, element: Element) -> dict[str, str]:
        values = dict(self.defaults[element.tag])
        for data in element.named("data"):
            key = _required(data, "key", self.path)
            values[self.names.get(key, key)] = data.text
        return values


def _required(element: Element, attribute: str, path: FilePath) -> str:
    if attribute not in element.attributes:
        raise InputError(f"{path}:{element.line}: <{element.tag}> has no {attribute}")
    return element.attributes[attribute]

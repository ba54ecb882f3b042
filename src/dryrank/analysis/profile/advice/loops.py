"""Reading the source round a call, for what a trace cannot show."""

import ast
import linecache
from collections.abc import Iterator

from dryrank.engine.result import Place

COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
DATA_KEYWORDS = ("buf", "obj", "sendbuf", "sendobj")


def sends_each_element(place: Place) -> bool:
    """Whether the call's data is an element that the innermost loop round it picks out.

    A loop over time steps makes the same calls, but sends the same array each time.
    """
    try:
        tree = ast.parse("".join(linecache.getlines(place.file)))
    except (SyntaxError, ValueError):
        return False
    loops = [
        node
        for node in ast.walk(tree)
        if isinstance(node, (ast.For, ast.While, *COMPREHENSIONS)) and _covers(node, place.line)
    ]
    if not loops or isinstance(loop := loops[-1], ast.While):
        return False
    header = loop if isinstance(loop, ast.For) else loop.generators[-1]
    variables = _names(header.target)
    counts = isinstance(header.iter, ast.Call) and _names(header.iter.func) == {"range"}

    def picks(expression: ast.AST) -> bool:
        indices = [node.slice for node in ast.walk(expression) if isinstance(node, ast.Subscript)]
        return any(variables & _names(part) for part in (indices if counts else [expression]))

    elements = set()
    for node in ast.walk(loop):
        if isinstance(node, ast.Assign) and picks(node.value):
            elements |= {name for target in node.targets for name in _names(target)} - variables
    return any(picks(data) or elements & _names(data) for data in _data(loop, place.line))


def _data(loop: ast.AST, line: int) -> Iterator[ast.expr]:
    for node in ast.walk(loop):
        if (
            isinstance(node, ast.Call)
            and isinstance(node.func, ast.Attribute)
            and _covers(node, line)
        ):
            yield from node.args[:1]
            yield from (word.value for word in node.keywords if word.arg in DATA_KEYWORDS)


def _covers(node: ast.stmt | ast.expr, line: int) -> bool:
    return node.lineno <= line <= (node.end_lineno or node.lineno)


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

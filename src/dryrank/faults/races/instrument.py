"""Rewrites the user's code so that it tells `watch` of its loads and stores.

A value that may be an array passes through a hook on its way: `a + b` becomes
`read(a) + read(b)`. The operation itself stays in the user's frame, in its order and on its line.
"""

import ast
import re
from itertools import count

from dryrank.faults.races.callees import TAKE_AN_INDEX
from dryrank.faults.races.watch import NAME
from dryrank.runtime.sources import compiled_functions

# Any other expression makes a new value, which nothing else can be using.
_MAY_BE_SHARED = (
    ast.Name,
    ast.Attribute,
    ast.Subscript,
    ast.Call,
    ast.IfExp,
    ast.BoolOp,
    ast.NamedExpr,
    ast.Await,
)
_DISPLAYS = (ast.List, ast.Tuple, ast.Dict, ast.ListComp)
_HARMLESS = frozenset(("getattr", "isinstance", "len", "range", "setattr", "super", "type"))
_COMPLETING = re.compile("(wait|test)(all|any|some)?", re.IGNORECASE)
# Python reads these as they are written, or as text.
_LEFT_ALONE = frozenset(("annotation", "returns", "pattern", "type_params"))

_sites = count()


def instrument(tree: ast.Module, file: str) -> ast.Module:
    rewriter = _Rewriter(_polling_reads(tree))
    # Children go before their parents. Recursion would fail on a long sum.
    nodes: list[ast.AST] = [tree]
    compiled = compiled_functions(tree)
    for node in nodes:
        for name, field in ast.iter_fields(node):
            if name not in _LEFT_ALONE:
                children = field if isinstance(field, list) else [field]
                nodes += [
                    child
                    for child in children
                    if isinstance(child, ast.AST)
                    and not (isinstance(child, ast.FunctionDef) and child.name in compiled)
                ]
    for node in reversed(nodes):
        rewriter.rewrite(node)
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                block[:] = [each for statement in block for each in _with_update(statement)]
    return tree


class _Rewriter:
    def __init__(self, polling: set[ast.AST]) -> None:
        self._polling = polling

    def rewrite(self, node: ast.AST) -> None:
        match node:
            case ast.BinOp(ast.Constant(), ast.Mod(), values):
                node.right = _hook("shown", values)
            case ast.BinOp(left, _, right) if not _may_complete(right):
                node.left, node.right = self._read(left), self._read(right)
            case ast.UnaryOp(op, operand):
                node.operand = (self._tested if isinstance(op, ast.Not) else self._read)(operand)
            case ast.Compare(left, ops, others) if not (
                any(isinstance(op, ast.Is | ast.IsNot) for op in ops) or _may_complete(*others)
            ):
                node.left, *node.comparators = map(self._read, (left, *others))
            case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.Assert(test):
                node.test = self._tested(test)
            case ast.For() | ast.comprehension():
                node.iter = _iterated(node.iter)
            case (
                ast.Starred(_, ast.Load())
                | ast.YieldFrom()
                | ast.Assign([ast.Tuple() | ast.List()])
            ):
                node.value = _iterated(node.value)
            case ast.FormattedValue(value):
                node.value = _hook("shown", value)
            case ast.Subscript(value, _, ast.Load() | ast.Store()):
                node.value = _hook("indexed", value, *self._polls(node))
            case ast.AugAssign(target, _, value):
                node.value = self._read(value)
                match target:
                    case ast.Subscript(ast.Call(_, [container, *_])):  # it has its hook already
                        target.value = _hook("indexed_for_update", container)
            case ast.Call() if not _is_harmless(node):
                self._call(node)

    def _call(self, node: ast.Call) -> None:
        site, polls = next(_sites), self._polls(node)
        takes_index = isinstance(node.func, ast.Attribute) and node.func.attr in TAKE_AN_INDEX
        for position, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                break
            if takes_index or isinstance(argument, _MAY_BE_SHARED + _DISPLAYS):
                node.args[position] = _hook("argument", argument, site, position, *polls)
        for keyword in node.keywords:
            if keyword.arg and isinstance(keyword.value, _MAY_BE_SHARED + _DISPLAYS):
                keyword.value = _hook("argument", keyword.value, site, keyword.arg)
        function = node.func
        match function:
            case ast.Attribute(attr=name, end_lineno=int(line), end_col_offset=int(column)):
                if line != node.lineno:  # Python puts a method's call on the line of its name
                    node.lineno, node.col_offset = line, max(0, column - len(name))
        node.func = _hook("callee", function, site, *polls)

    def _read(self, node: ast.expr, hook: str = "read") -> ast.expr:
        return _hook(hook, node, *self._polls(node)) if isinstance(node, _MAY_BE_SHARED) else node

    def _tested(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):  # wrapping the whole would test an operand twice
            node.values = [self._tested(value) for value in node.values]
            return node
        return self._read(node, "tested")

    def _polls(self, node: ast.AST) -> tuple[bool, ...]:
        return (True,) if node in self._polling else ()


def _with_update(statement: ast.stmt) -> list[ast.stmt]:
    """Follow `a.b += c` with a hook, since the write comes after all that `c` may wait for."""
    if not isinstance(statement, ast.AugAssign):
        return [statement]
    root: ast.expr = statement.target
    path: list[str] = []
    while isinstance(root, ast.Attribute):
        path.insert(0, root.attr)
        root = root.value
    if not isinstance(root, ast.Name):
        return [statement]
    again = ast.copy_location(ast.Name(root.id, ast.Load()), root)
    return [statement, ast.copy_location(ast.Expr(_hook("updated", again, *path)), statement)]


def _may_complete(*operands: ast.expr) -> bool:
    """An operand's hook runs before the next operand, which is too early if that one waits."""
    return any(
        isinstance(node, ast.Attribute) and _COMPLETING.fullmatch(node.attr)
        for operand in operands
        for node in ast.walk(operand)
    )


def _hook(name: str, value: ast.expr, *constants: int | str) -> ast.expr:
    function = ast.Attribute(ast.Name(NAME, ast.Load()), name, ast.Load())
    call = ast.Call(function, [value, *map(ast.Constant, constants)], [])
    for node in (function, function.value, *call.args[1:]):
        node.lineno = node.end_lineno = value.lineno
        node.col_offset = node.end_col_offset = value.col_offset
    return ast.copy_location(call, value)


def _iterated(node: ast.expr) -> ast.expr:
    return _hook("iterated", node) if isinstance(node, _MAY_BE_SHARED) else node


def _is_harmless(call: ast.Call) -> bool:
    """Whether a call reads no array, may not read all of one, or is MPI's and so heard anyway."""
    for keyword in call.keywords:
        copies = isinstance(keyword.value, ast.Constant) and keyword.value.value
        if keyword.arg == "where" or (keyword.arg == "copy" and not copies):
            return True
    if _may_complete(*call.args[1:]):
        return True
    if isinstance(call.func, ast.Attribute):
        # With an axis, or with several indices, an index means something else.
        if len(call.args) + len(call.keywords) > 1 and call.func.attr in ("item", "take"):
            is_function = ast.unparse(call.func) in ("np.take", "numpy.take")
            return not is_function or len(call.args) > 2 or bool(call.keywords)
        return call.func.attr[0].isupper()
    is_bare = not call.args and not call.keywords
    return is_bare or (isinstance(call.func, ast.Name) and call.func.id in _HARMLESS)


def _polling_reads(tree: ast.Module) -> set[ast.AST]:
    """The expressions that decide when a loop ends, if it waits by calling Win.Sync."""
    polling: set[ast.AST] = set()
    for loop in ast.walk(tree):
        if not isinstance(loop, ast.While):
            continue
        inside = list(ast.walk(loop))
        called = {
            node.func.attr
            for node in inside
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
        }
        if "Sync" not in called or called & {"Barrier", "barrier", "Fence"}:
            continue
        tests = [loop.test] + [
            node.test
            for node in inside
            if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Break | ast.Return)
        ]
        deciding = {node for test in tests for node in ast.walk(test)}
        names = {node.id for node in deciding if isinstance(node, ast.Name)}
        for node in inside:
            match node:
                case ast.Assign([ast.Name(name)], value) if name in names:
                    deciding.update(ast.walk(value))
        polling |= deciding
    return polling

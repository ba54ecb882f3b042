"""Rewrites the user's code so that it tells `watch` of its loads and stores.

A value that may be an array passes through a hook on its way: `a + b` becomes
`read(a) + read(b)`. The operation itself stays in the user's frame, in its order and on its line.
"""

import ast
from itertools import count
from typing import TypeVar

from dryrank.faults.races.watch import NAME

N = TypeVar("N", bound=ast.AST)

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
# Python reads these as they are written, or as text.
_LEFT_ALONE = frozenset(("annotation", "returns", "pattern", "type_params"))

_sites = count()


def instrument(tree: ast.Module, file: str) -> ast.Module:
    _Instrumenter(_polling_reads(tree)).visit(tree)
    return tree


class _Instrumenter(ast.NodeTransformer):
    def __init__(self, polling: set[ast.AST]) -> None:
        self._polling = polling

    def generic_visit(self, node: N) -> N:
        kept = {name: getattr(node, name) for name in _LEFT_ALONE.intersection(node._fields)}
        for name in kept:
            setattr(node, name, None)
        super().generic_visit(node)
        for name, value in kept.items():
            setattr(node, name, value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        is_format = isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant)
        node.left = self._read(node.left)
        node.right = _hook("shown", node.right) if is_format else self._read(node.right)
        return node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        node.operand = self._read(
            node.operand, "tested" if isinstance(node.op, ast.Not) else "read"
        )
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(op, ast.Is | ast.IsNot) for op in node.ops):
            node.left = self._read(node.left)
            node.comparators = [self._read(each) for each in node.comparators]
        return node

    def _visit_test(self, node: ast.If | ast.While | ast.IfExp | ast.Assert) -> ast.AST:
        self.generic_visit(node)
        node.test = self._tested(node.test)
        return node

    visit_If = visit_While = visit_IfExp = visit_Assert = _visit_test

    def _visit_loop(self, node: ast.For | ast.comprehension) -> ast.AST:
        self.generic_visit(node)
        node.iter = _iterated(node.iter)
        return node

    visit_For = visit_comprehension = _visit_loop

    def _visit_unpacking(self, node: ast.Starred | ast.YieldFrom) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(getattr(node, "ctx", None), ast.Store):
            node.value = _iterated(node.value)
        return node

    visit_Starred = visit_YieldFrom = _visit_unpacking

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        self.generic_visit(node)
        node.value = _hook("shown", node.value)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Del):
            node.value = _hook("indexed", node.value, *self._polls(node))
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        if any(isinstance(target, ast.Tuple | ast.List) for target in node.targets):
            node.value = _iterated(node.value)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        target = node.target
        self.generic_visit(target)
        node.value = self._read(self.visit(node.value))
        if isinstance(target, ast.Subscript):
            target.value = _hook("indexed_for_update", target.value)
            return node
        root: ast.expr = target
        path: list[str] = []
        while isinstance(root, ast.Attribute):
            root, path = root.value, [root.attr, *path]
        if not isinstance(root, ast.Name):
            return node
        again = ast.copy_location(ast.Name(root.id, ast.Load()), root)
        return [node, ast.copy_location(ast.Expr(_hook("updated", again, *path)), node)]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if _is_harmless(node):
            return node
        site, polls = next(_sites), self._polls(node)
        for position, argument in enumerate(node.args):
            if isinstance(argument, ast.Starred):
                break
            if isinstance(argument, _MAY_BE_SHARED + _DISPLAYS):
                node.args[position] = _hook("argument", argument, site, position, *polls)
        for keyword in node.keywords:
            if keyword.arg and isinstance(keyword.value, _MAY_BE_SHARED + _DISPLAYS):
                keyword.value = _hook("argument", keyword.value, site, keyword.arg)
        function = node.func
        node.func = _hook("callee", function, site, *polls)
        if isinstance(function, ast.Attribute) and function.end_lineno != node.lineno:
            # Python puts a method's call on the line of its name.
            assert function.end_lineno is not None and function.end_col_offset is not None
            node.lineno = function.end_lineno
            node.col_offset = max(0, function.end_col_offset - len(function.attr))
        return node

    def _read(self, node: ast.expr, hook: str = "read") -> ast.expr:
        return _hook(hook, node, *self._polls(node)) if isinstance(node, _MAY_BE_SHARED) else node

    def _tested(self, node: ast.expr) -> ast.expr:
        if isinstance(node, ast.BoolOp):  # wrapping the whole would test an operand twice
            node.values = [self._tested(value) for value in node.values]
            return node
        return self._read(node, "tested")

    def _polls(self, node: ast.AST) -> tuple[bool, ...]:
        return (True,) if node in self._polling else ()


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
    if isinstance(call.func, ast.Attribute):
        return call.func.attr[0].isupper()
    return not call.args or (isinstance(call.func, ast.Name) and call.func.id in _HARMLESS)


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

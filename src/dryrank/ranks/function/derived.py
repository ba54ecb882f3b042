"""What a module's source says about the code that ran as the host imported it.

The host is one process, so whatever that code learnt from MPI is true of no rank.
"""

import ast
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from dryrank.source.modules import is_users, package_of
from dryrank.source.trees import FUNCTIONS, names, tree_of, tree_of_text

Namespace = dict[str, Any]


def statements(namespace: Namespace) -> list[ast.stmt] | None:
    """The top level of a file, of a notebook's cells or of `python -c`; None if it is lost."""
    file = namespace.get("__file__")
    if isinstance(file, str) and file.endswith(".py") and os.path.isfile(file):
        return tree_of(file).body
    if isinstance(namespace.get("_ih"), list):  # IPython's history
        return [statement for cell in namespace["_ih"] for statement in tree_of_text(cell).body]
    if namespace.get("__name__") == "__main__" and "-c" in sys.orig_argv[:-1]:
        return tree_of_text(sys.orig_argv[sys.orig_argv.index("-c") + 1]).body
    return None


def imports(nodes: Iterable[ast.AST], package: str = "") -> Iterator[tuple[str, str, str]]:
    """Each that is executed, as (the name that it binds, the module, the attribute or "")."""
    for node in _executed(nodes):
        if isinstance(node, ast.Import):
            yield from ((a.asname or package_of(a.name), a.name, "") for a in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package.rsplit(".", node.level - 1)[0] if node.level else ""
            module = ".".join(filter(None, [base, node.module]))
            yield from ((a.asname or a.name, module, a.name) for a in node.names)


def leads_to_mpi(name: str, seen: set[str] | None = None) -> bool:
    """Whether importing a module that the host has loaded imports mpi4py."""
    seen = set() if seen is None else seen
    if package_of(name) == "mpi4py":
        return True
    if name in seen or not is_users(module := sys.modules.get(name)):
        return False
    seen.add(name)
    found = imports(statements(vars(module)) or (), vars(module).get("__package__") or "")
    inner = (each for _, outer, part in found for each in (outer, f"{outer}.{part}"))
    return any(leads_to_mpi(each, seen) for each in (*inner, name.rpartition(".")[0]))


class Derivation:
    """Finds the names whose values were computed from some modules', as in `rank = comm.rank`."""

    def __init__(
        self,
        namespace: Namespace,
        is_source: Callable[[str], bool],
        is_exempt: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`is_exempt` is asked of the dotted names in the sources, such as `numpy.zeros`."""
        body = statements(namespace) or []
        self.package, self.is_source = namespace.get("__package__") or "", is_source
        self.sources = self._imported(body)
        self.is_exempt, self.origins = is_exempt, _origins(body, self.package)
        self.sources |= {name for name, dotted in self.origins.items() if is_source(dotted)}
        self.sources -= {name for name, dotted in self.origins.items() if is_exempt(dotted)}
        self.exempt = {name for node in body for name in self._exempt_in(node)}
        self.derived: set[str] = set()
        self.definitions: dict[str, ast.AST] = {}
        self._follow(body)

    def _imported(self, nodes: Iterable[ast.AST]) -> set[str]:
        return {
            name
            for name, module, part in imports(nodes, self.package)
            if self.is_source(module) or self.is_source(f"{module}.{part}")
        }

    def _exempt_in(self, node: ast.AST) -> Iterator[ast.Name]:
        for each in ast.walk(node):
            root, path = _dotted(each)
            if root and root.id in self.origins and self.is_exempt(self.origins[root.id] + path):
                yield root

    def _is_derived(self, node: ast.AST) -> bool:
        if not isinstance(node, ast.Name):
            return False
        if node in self.exempt:  # unless something has been stored there; `seed` stores nothing
            return node.id in self.derived and self.origins[node.id] != "numpy"
        return node.id in self.sources or node.id in self.derived

    def _follow(self, body: Iterable[ast.AST]) -> None:
        for node in body:
            inner = [child for child in ast.iter_child_nodes(node) if _holds_statements(child)]
            head = [child for child in ast.iter_child_nodes(node) if child not in inner]
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                self.definitions[node.name] = node
                if self._depends(each for each in _computed(node) if not self._is_constant(each)):
                    self.derived.add(node.name)
            elif isinstance(node, ast.Assign) and self._is_alias(node):
                self.sources.update(_changed(node.targets))
            elif self._depends(head):
                self.derived.update(_changed(_executed([node])))
            else:
                self._follow(inner)

    def _is_alias(self, node: ast.Assign) -> bool:
        names_only = all(isinstance(target, ast.Name) for target in node.targets)
        return names_only and self._is_constant(node.value) and _root(node.value) in self.sources

    def _is_constant(self, node: ast.AST) -> bool:
        """Such as `comm`, `MPI.COMM_WORLD` or `MPI.Wtime`, which each rank resolves for itself."""
        match node:
            case ast.Name(name):
                return name not in self.derived
            case ast.Attribute(ast.Name("MPI") | ast.Attribute(_, "MPI")):
                return True
            case ast.Attribute(ast.Name(name), attribute):
                return name not in self.derived and attribute.startswith("COMM_")
        return False

    def _depends(self, nodes: Iterable[ast.AST]) -> bool:
        found = False
        for node in _executed(nodes):
            match node:
                case ast.Name(_, ast.Load()):
                    found |= self._is_derived(node)
                case ast.Call(ast.Name(name)) if name in self.definitions:
                    found |= self._call(name)
        return found

    def _call(self, name: str) -> bool:
        """Whether a call reaches the sources. If so, the globals that it changes are derived."""
        called, mentioned = [self.definitions[name]], {name}
        for definition in called:
            new = names(definition) - mentioned
            mentioned |= new
            called += [self.definitions[each] for each in new & self.definitions.keys()]
        nodes = [node for definition in called for node in ast.walk(definition)]
        is_reached = (
            any(map(self._is_derived, nodes)) or name in self.derived or self._imported(nodes)
        )
        if not is_reached or "dryrank" in mentioned:  # which calls it in ranks
            return False
        variables = names(*called, context=ast.Store)
        variables |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        variables -= {each for node in nodes if isinstance(node, ast.Global) for each in node.names}
        self.derived |= set(_changed(nodes)) - variables - self.definitions.keys() - self.sources
        return True


def _origins(body: Iterable[ast.AST], package: str) -> dict[str, str]:
    """The dotted name of each import, unless two bind the same variable."""
    found: dict[str, set[str]] = {}
    for name, module, part in imports(body, package):
        whole = name if name == package_of(module) else module
        if name != "*":
            found.setdefault(name, set()).add(f"{module}.{part}" if part else whole)
        elif module in sys.modules:
            for each in vars(sys.modules[module]):
                found.setdefault(each, set()).add(f"{module}.{each}")
    return {name: dotted.pop() for name, dotted in found.items() if len(dotted) == 1}


def _dotted(node: ast.AST) -> tuple[ast.Name | None, str]:
    """The variable that an expression starts from, and the way on, as `.environ.get['HOME']`."""
    key = ""
    match node:
        case ast.Subscript(inner, ast.Constant(text)) | ast.Call(inner, [ast.Constant(text), *_]):
            node, key = inner, f"[{text!r}]"
    while isinstance(node, ast.Attribute):
        key = f".{node.attr}{key}"
        node = node.value
    return node if isinstance(node, ast.Name) else None, key


def _executed(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and all below them, but for the bodies of functions."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        pending += [node.args] if isinstance(node, FUNCTIONS) else ast.iter_child_nodes(node)


def _computed(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[ast.AST]:
    """The values that a definition keeps."""
    if isinstance(node, ast.ClassDef):
        kept = (each for each in node.body if isinstance(each, ast.Assign | ast.AnnAssign))
        return [each.value for each in kept if each.value]
    return list(filter(None, [*node.args.defaults, *node.args.kw_defaults]))


def _holds_statements(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _changed(nodes: Iterable[ast.AST]) -> Iterator[str]:
    """The names that are bound, stored into, or have a method called for its effect."""
    for node in nodes:
        match node:
            case ast.Name() | ast.Attribute() | ast.Subscript() if type(node.ctx) is ast.Store:
                yield _root(node)
            case ast.Expr(ast.Call(ast.Attribute(receiver))):
                yield _root(receiver)
            case ast.FunctionDef(name) | ast.ClassDef(name):
                yield name

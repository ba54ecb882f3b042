"""Reads a program and its own modules, without running them, for anything that is not listed.

It reads bytecode, since a function that was typed at a prompt has no source.
"""

import dis
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import resolve_name
from types import CodeType
from typing import Any

from dryrank.ranks.isolation.listed import ASSIGNABLE, EXCEPTIONS, IN_PART, MODULES, is_listed
from dryrank.ranks.isolation.pipes import Pipes
from dryrank.source.places import USER, author

Bindings = dict[str, str]  # for each variable, the dotted name of what it holds

_OF_BUILTINS = {name: f"builtins.{name}" for name in EXCEPTIONS["builtins"]}
_STARTING_PROGRAMS = ("Spawn", "Spawn_multiple")
_UNLISTED_TEXT = re.compile(r"/proc(?=/|$)|LSODA$")
_ONLY_LOOKING = ("hasattr", "_saferepr", "_should_repr_global_name")  # the last two are pytest's
_VARIABLE = re.compile(r"(LOAD|STORE)_(FAST|DEREF|GLOBAL|NAME)")


class Scan:
    def __init__(self, search: Iterable[str]) -> None:
        self.search = list(search)
        self.doubt = ""  # the first reason why the ranks should not share an interpreter
        self.files: set[str] = set()
        self.modules: dict[str, Bindings] = {}  # the user's own
        self._specs: dict[str, ModuleSpec | None] = {}
        self._pipes = Pipes()
        self._missing = ""
        self._moves_search = False

    def object_to(self, what: str) -> None:
        self.doubt = self.doubt or what

    def read_source(
        self, source: bytes, file: str, name: str = "__main__", package: str = ""
    ) -> None:
        if file not in self.files:
            self.files.add(file)
            with suppress(SyntaxError, ValueError, RecursionError):  # each rank will meet it
                code = compile(source, file, "exec", dont_inherit=True)
                self.read_code(code, self.modules.setdefault(name, {}), package)

    def read_file(self, file: str, name: str, package: str) -> None:
        with suppress(OSError), open(file, "rb") as stream:
            self.read_source(stream.read(), file, name, package)

    def read_code(self, code: CodeType, names: Bindings, package: str = "") -> None:
        """`names` has its globals and free variables, and gains what it imports."""
        names.update(_OF_BUILTINS | names)
        _Reader(self, code, names, package, dict(names)).read()

    def read_import(self, name: str, where: str) -> bool:
        """Follow an import, and say whether there is such a module."""
        top = name.partition(".")[0]
        spec = self._find(top)
        if spec is None:
            self.note_missing(f"{where} imports {top} from a folder that it chooses as it runs")
        elif self.is_users(top):
            return self._read_users(name, where)
        elif not is_listed(name):
            self.object_to(f"{where} imports {name if is_listed(top) else top}")
        return spec is not None

    def read_text(self, text: str, where: str) -> None:
        """A constant or an argument, which may name a file."""
        if pipe := self._pipes.named_by(text):
            self.object_to(f"{where} may use the named pipe {pipe}")

    def note_missing(self, missing: str = "", moves_search: bool = False) -> None:
        """A module that cannot be found is harmless, unless the program looks elsewhere."""
        self._missing = self._missing or missing
        self._moves_search |= moves_search
        if self._moves_search:
            self.object_to(self._missing)

    def is_users(self, package: str) -> bool:
        spec = self._find(package)
        if spec is None:
            return False
        places = [spec.origin] if spec.has_location else _folders(spec)
        return any(author(f"{place}{os.sep}") == USER for place in places)

    def _read_users(self, name: str, where: str) -> bool:
        spec = self._find(name)
        if spec is None:
            return False
        parent = name.rpartition(".")[0]
        if parent:
            self._read_users(parent, where)
        self.modules.setdefault(name, {})
        if isinstance(spec.loader, SourceFileLoader):
            self.read_file(spec.loader.path, name, name if _folders(spec) else parent)
        elif spec.has_location:
            self.object_to(f"{where} imports {name}, which is compiled")
        return True

    def _find(self, name: str) -> ModuleSpec | None:
        if name not in self._specs:
            self._specs[name] = next(filter(None, self._candidates(name)), None)
        return self._specs[name]

    def _candidates(self, name: str) -> Iterator[ModuleSpec | None]:
        """As a rank would search, but with no package imported on the way."""
        parent, _, last = name.rpartition(".")
        if not parent:
            for finder in sys.meta_path:
                if not type(finder).__module__.startswith("_pytest."):
                    yield finder.find_spec(name, self.search if finder is PathFinder else None)
        elif package := self._find(parent):
            yield PathFinder.find_spec(last, _folders(package))


def _folders(package: ModuleSpec) -> list[str]:
    """A namespace package's own list would search again, along the host's path."""
    folders = package.submodule_search_locations
    return list(getattr(folders, "_path", folders) or ())


class _Reader:
    """Follows the dotted names in one function, class or top level."""

    def __init__(
        self, scan: Scan, code: CodeType, names: Bindings, package: str, outer: Bindings
    ) -> None:
        self.scan, self.code, self.globals, self.package = scan, code, names, package
        self.locals = {name: outer[name] for name in code.co_freevars if name in outer}
        self.line = code.co_firstlineno
        self.value = ""  # what the last instruction has left on the stack, if that is known
        self.module = ""  # what an import statement takes its names from
        self.is_import = self.is_dotted = False
        self.recent: list[Any] = [None, None]  # the arguments of the instructions before `value`

    @property
    def where(self) -> str:
        return f"{os.path.basename(self.code.co_filename)}:{self.line}"

    def read(self) -> None:
        for action, argument in self._steps():
            if action == "POP_TOP" and self.is_import:
                continue
            if action in ("LOAD_ATTR", "LOAD_METHOD"):
                if argument in _STARTING_PROGRAMS:
                    self.scan.object_to(f"{self.where} starts another program")
                if self.value:
                    self.value = self._attribute(self.value, argument)
                    continue
            elif self.value or action.startswith("STORE "):
                self._consume(action, argument)
            self._produce(action, argument)
            if not self.value:
                self.recent = [self.recent[1], argument]
        for constant in self.code.co_consts:
            if isinstance(constant, CodeType):
                _Reader(self.scan, constant, self.globals, self.package, self.locals).read()

    def _steps(self) -> Iterator[tuple[str, Any]]:
        """Instructions, with one spelling for each version's loads and stores of variables."""
        cells = self.code.co_cellvars + self.code.co_freevars
        is_copied = False
        for each in dis.get_instructions(self.code):
            self.line = (each.positions and each.positions.lineno) or self.line
            if accesses := _VARIABLE.findall(each.opname):
                names = each.argval if len(accesses) > 1 else [each.argval]
                for (action, scope), name in zip(accesses, names, strict=True):
                    if scope != "FAST" or name not in cells:  # or else it only passes on the cell
                        yield f"{action} {'local' if scope in 'FAST DEREF' else 'global'}", name
            elif each.opname == "LOAD_ATTR" and is_copied:  # as in `sys.argv += more`
                yield "STORE_ATTR", each.argval
            elif each.opname not in ("COPY", "EXTENDED_ARG", "NOP", "PUSH_NULL", "SWAP"):
                yield each.opname, each.argval
            is_copied = each.opname == "COPY"

    def _produce(self, action: str, argument: Any) -> None:
        self.is_import = action in ("IMPORT_NAME", "IMPORT_FROM")
        self.value = ""
        if action.startswith("LOAD "):
            self.value = self._scope(action).get(argument, "")
            if self.value and not self._is_users(self.value) and not is_listed(self.value):
                self.scan.object_to(f"{self.where} uses {self.value.removeprefix('builtins.')}")
        elif action == "IMPORT_NAME":
            self._import(argument, *self.recent)
        elif action == "IMPORT_FROM" and self.module:
            self._import_from(argument)
        elif action == "LOAD_CONST" and type(argument) is str:
            if found := _UNLISTED_TEXT.match(argument):
                self.scan.object_to(f"{self.where} uses {found[0]}")
            self.scan.read_text(argument, self.where)

    def _consume(self, action: str, argument: Any) -> None:
        value, is_module = self.value, self.value in MODULES
        if action.startswith("STORE "):
            scope = self._scope(action)
            if (self.is_import and value) or is_module or value in self.scan.modules:
                scope[argument] = value
            elif not argument.isidentifier() or argument in _OF_BUILTINS:
                scope.pop(argument, None)  # pytest uses its variables again and again
        elif action in ("STORE_ATTR", "DELETE_ATTR"):
            target = f"{value}.{argument}"
            if not self._is_users(value) and not (
                target.startswith(ASSIGNABLE) and is_listed(target)
            ):
                self.scan.object_to(f"{self.where} changes {target}")
        elif is_module and not self.is_import and value != "mpi4py.MPI":
            callee = self.recent[1]
            is_open = value not in IN_PART and callee == "getattr"
            if not is_open and callee not in _ONLY_LOOKING:
                self.scan.object_to(f"{self.where} passes on the module {value}")

    def _scope(self, action: str) -> Bindings:
        return self.locals if action.endswith("local") else self.globals

    def _is_users(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self.scan.modules

    def _attribute(self, owner: str, name: str) -> str:
        dotted = f"{owner}.{name}"
        if self._is_users(owner):
            return self.scan.modules.get(owner, {}).get(name, dotted)
        if not is_listed(dotted):
            self.scan.object_to(f"{self.where} uses {dotted}")
        if dotted == "sys.path":
            self.scan.note_missing(moves_search=True)
        return dotted

    def _import(self, name: str, level: int, wanted: tuple[str, ...] | None) -> None:
        self.module = ""
        with suppress(ImportError):
            name = resolve_name("." * level + name, self.package)
            if self.scan.read_import(name, self.where):
                self.module = name if wanted else name.partition(".")[0]
        self.value, self.is_dotted = self.module, not wanted
        if wanted == ("*",) and self.module:
            self._import_all(name)

    def _import_from(self, name: str) -> None:
        """It also serves `import a.b.c as d`, a step at a time."""
        if self._is_users(self.module):
            self.scan.read_import(f"{self.module}.{name}", self.where)
        self.value = self._attribute(self.module, name)
        if self.is_dotted:
            self.module = self.value

    def _import_all(self, module: str) -> None:
        if self._is_users(module):
            self.globals.update(self.scan.modules.get(module, {}))
        elif module in IN_PART:
            self.scan.object_to(f"{self.where} imports all of {module}")
        else:
            self.globals.update({name: f"{module}.{name}" for name in EXCEPTIONS.get(module, ())})

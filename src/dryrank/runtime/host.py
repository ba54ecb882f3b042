"""What the host had imported before the run: a notebook, a test module, the user's own script."""

import builtins
import dis
import os
import pickle
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from dryrank.runtime.importer import ALWAYS_SHARED, uses_mpi
from dryrank.runtime.modules import is_users, location, package_of
from dryrank.runtime.patches import Patches
from dryrank.runtime.process import ABSENT, PythonProcess, Setting, entry, unmeasured

if TYPE_CHECKING:
    from dryrank.runtime.interpreter import Interpreter

Namespace = dict[str, Any]


class Host:
    def __init__(self, interpreter: "Interpreter") -> None:
        self.interpreter = interpreter
        self.modules = interpreter.modules
        self.mpi = self.modules.table.get("mpi4py.MPI")
        self._settings: dict[int, list[Setting]] = {}  # by a function's namespace

    def install(self, patches: Patches) -> None:
        for name, table in (("builtins", vars(builtins)), ("sys.modules", self.modules.table)):
            patches.callback(self._undo_direct_writes, name, table, dict(table))
        if numpy_random := self.modules.table.get("numpy.random"):
            generator = numpy_random.mtrand._rand
            patches.callback(self._report_draws, generator, pickle.dumps(generator))

    def _report_draws(self, generator: Any, before: bytes) -> None:
        if pickle.dumps(generator) != before:
            self.interpreter.warn(
                "shared-state",
                "the ranks drew from one NumPy generator, which their seeds do not affect",
                why="A library imported before the run has kept NumPy's global generator.",
                cure="pass that library a generator made in the rank",
            )

    def _undo_direct_writes(self, title: str, table: Namespace, before: Namespace) -> None:
        """No hook sees a store into these dictionaries, so all the ranks saw it."""
        names = before if table is self.modules.table else table
        changed = [
            name for name in names if table.get(name, before.get(name)) is not before.get(name)
        ]
        for name in changed:
            if not location(table[name]):  # or else a library has replaced itself
                self.interpreter.warn("shared-state", f"the ranks shared {name!r} in {title}")
                entry(table, name).write(before.get(name, ABSENT))

    def step_aside(self, directory: str | None) -> None:
        """Hide the modules that a fresh `python` would import anew, or from the directory."""
        shadowed = set()
        if directory is not None:
            for name in os.listdir(directory or "."):
                if name.endswith(".py") or os.path.isfile(f"{directory}/{name}/__init__.py"):
                    shadowed.add(name.removesuffix(".py"))
        hidden = []
        for name, module in list(self.modules.table.items()):
            if "." in name or name == "dryrank" or name not in self.modules.shared:
                continue
            if is_users(module) or (name in shadowed and _can_be_shadowed(module)):
                hidden.append(name)
            elif self.mpi is not None and name not in ALWAYS_SHARED and location(module):
                roots = getattr(module, "__path__", [location(module)])
                if uses_mpi(*roots):
                    hidden.append(name)
        self.modules.hide(hidden)

    def admit(self, process: PythonProcess, namespace: Namespace) -> None:
        """Get a process ready to call a function that has these globals."""
        if id(namespace) not in self._settings:
            with unmeasured():
                self._settings[id(namespace)] = self._prepare(namespace)
        for setting in self._settings[id(namespace)]:
            process.claim(setting)
        if self.mpi is not None:
            process.import_mpi()

    def _prepare(self, root: Namespace) -> list[Setting]:
        patches = self.interpreter.patches
        if self.mpi is not None and self.mpi is not self.modules.mpi:
            patches.substitutes[id(self.mpi)] = self.modules.mpi
            for name, value in vars(self.mpi).items():
                if not isinstance(value, int | str | None) and hasattr(self.modules.mpi, name):
                    patches.substitutes[id(value)] = getattr(self.modules.mpi, name)
        settings = []
        for namespace in self._reachable(root):
            patches.rebind(namespace)
            assigned: set[str] = set()
            for function in _functions(namespace):
                assigned.update(_assigned_globals(function.__code__))
                self._rebind_defaults(function)
            settings += [entry(namespace, name) for name in sorted(assigned)]
            if any(value is self.modules.mpi for value in namespace.values()):
                self.mpi = self.mpi or self.modules.mpi
            patches.callback(self._report_changes, namespace, _fingerprint(namespace))
        return settings

    def _reachable(self, root: Namespace) -> list[Namespace]:
        """The namespace, and those of the user's modules that it refers to."""
        found = {id(root): root}
        pending = [root]
        while pending:
            for value in list(pending.pop().values()):
                if type(value) is FunctionType or issubclass(type(value), type):
                    value = self.modules.table.get(getattr(value, "__module__", ""))
                if type(value) is ModuleType and is_users(value) and id(vars(value)) not in found:
                    found[id(vars(value))] = vars(value)
                    pending.append(vars(value))
        return list(found.values())

    def _rebind_defaults(self, function: FunctionType) -> None:
        patches, defaults = self.interpreter.patches, function.__defaults__ or ()
        if any(id(value) in patches.substitutes for value in defaults):
            function.__defaults__ = tuple(patches.substitutes.get(id(v), v) for v in defaults)
            patches.callback(setattr, function, "__defaults__", defaults)

    def _report_changes(self, namespace: Namespace, before: dict[str, tuple[int, int]]) -> None:
        after = _fingerprint(namespace)
        changed = sorted(name for name in after if after[name] != before.get(name))
        if changed and len(self.interpreter.engine.processes) > 1:
            self.interpreter.warn(
                "shared-state",
                f"the ranks shared and changed {', '.join(changed)} in {namespace.get('__name__')}",
                why="A module imported before the run is loaded once; real ranks each have a copy.",
                cure="create such state inside the function, or run the file instead",
            )


def _can_be_shadowed(module: object) -> bool:
    """Modules built into the interpreter come before any directory."""
    spec = getattr(module, "__spec__", None)
    return spec is not None and spec.has_location and package_of(spec.name) != "encodings"


def _functions(namespace: Namespace) -> Iterator[FunctionType]:
    for value in list(namespace.values()):
        members = vars(value).values() if issubclass(type(value), type) else [value]
        for member in members:
            if type(member) is FunctionType and member.__globals__ is namespace:
                yield member


def _assigned_globals(code: CodeType) -> Iterator[str]:
    if dis.opmap["STORE_GLOBAL"] in code.co_code[::2]:
        for instruction in dis.get_instructions(code):
            if instruction.opname == "STORE_GLOBAL":
                yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _assigned_globals(constant)


def _fingerprint(namespace: Namespace) -> dict[str, tuple[int, int]]:
    return {
        name: (id(value), len(value) if issubclass(type(value), list | dict | set) else 0)
        for name, value in namespace.items()
        if not name.startswith("__") and not issubclass(type(value), ModuleType)
    }

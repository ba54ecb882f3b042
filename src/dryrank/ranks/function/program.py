"""The program that calls a function."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from dryrank.errors import InputError
from dryrank.ranks.function import results, settings
from dryrank.ranks.function.derived import Namespace, leads_to_mpi
from dryrank.ranks.function.unpacking import Packed
from dryrank.ranks.isolation.listed import IN_PART, WHOLE, is_known, is_listed
from dryrank.ranks.isolation.scan import Bindings, Scan
from dryrank.ranks.program import Program, Runner, search_path
from dryrank.source.modules import is_users, names_in, package_of

if TYPE_CHECKING:
    from dryrank.ranks.function.packing import Packer


class Function(Program):
    starts_afresh = False

    def __init__(self, function: Callable[..., object], args: Sequence[Any] = ()) -> None:
        self.function = function
        self.args = args
        self.argv = sys.argv[:1]
        self.classes: Sequence[type] = ()  # that went by value
        self.moved: Callable[[Any], Any] | None = None

    def arguments(self) -> Sequence[object]:
        return self.args

    def move(self, moved: Callable[[Any], Any]) -> None:
        self.args, self.moved = list(map(moved, self.args)), moved

    def show_to(self, scan: Scan) -> None:
        packer = self._pack(is_for_processes=False)[0]
        show_packed(scan, packer, [self.function, *self.args])

    def packed(self, isolation: str) -> Program:
        is_for_processes = isolation == "process"
        packer, packed, scan = self._pack(is_for_processes)
        if changes := list(settings.settings_of(scan.modules)):
            if self.moved is not None:
                changes = [(home, path, self.moved(value)) for home, path, value in changes]
            packer = type(packer)(packer.main, is_for_processes)
            packed = packer.pack((changes, self.function, list(self.args)))
        self.classes = packer.classes
        name = (packer.main or {}).get("__name__", "__main__")
        return Call(packed, name, self.argv, is_for_processes)

    def received(self, result: object, rank: int) -> object:
        return results.received(result, rank, self.classes)

    def _pack(self, is_for_processes: bool) -> tuple["Packer", Packed, Scan]:
        """In this interpreter the function's own module has run already, and need not run again."""
        from dryrank.ranks.function.packing import Packer, is_importable

        def attempt(main: Namespace | None) -> tuple["Packer", Packed, Scan]:
            packer, scan = Packer(main, is_for_processes), Scan(search_path(self))
            packed = packer.pack(([], self.function, list(self.args)))
            show_packed(scan, packer, [])
            return packer, packed, scan

        home = _home(self.function)
        if home is not None and not is_importable(home):
            return attempt(home)
        name = (home or {}).get("__name__", "")
        if not is_for_processes and is_users(sys.modules.get(name)) and not leads_to_mpi(name):
            with suppress(InputError):
                if name not in (made := attempt(home))[2].modules:
                    return made
        return attempt(vars(sys.modules["__main__"]))


class Call(Program):
    """A function as it reaches the ranks."""

    starts_afresh = False

    def __init__(self, call: Packed, name: str, argv: list[str], is_in_process: bool) -> None:
        self.call, self.name, self.argv, self.is_in_process = call, name, argv, is_in_process

    def first_imports(self) -> Sequence[str]:
        return ["cloudpickle", *(name for name, _ in self.call.modules)]

    def main_module(self) -> ModuleType:
        module = super().main_module()
        module.__name__ = self.name
        return module

    def run(self, runner: Runner) -> None:
        (changes, function, args), classes = self.call.unpack(runner)
        with runner.unmeasured():
            settings.apply(changes)
        result = function(*args)
        if result is not None:
            with runner.unmeasured():
                runner.give(results.returned(result, classes, self.is_in_process))


def _home(function: Any) -> Namespace | None:
    """The globals of the code that a callable runs."""
    while isinstance(function, partial | MethodType) or hasattr(function, "__wrapped__"):
        names = ("func", "__func__", "__wrapped__")
        function = next(getattr(function, name) for name in names if hasattr(function, name))
    if not isinstance(function, FunctionType):
        function = type(function).__call__
    return getattr(function, "__globals__", None)


def show_packed(scan: Scan, packer: "Packer", values: Sequence[object]) -> None:
    """Have a scan read what has been packed: the code that goes by value, and the modules."""
    for name, file in packer.modules:
        if is_own := scan.is_users(package_of(name)):
            scan.read_import(name, "the function")
        if file is not None:  # which pytest may have loaded under a name that leads elsewhere
            package = name if file.endswith("__init__.py") else name.rpartition(".")[0]
            scan.read_file(file, name, package)
        elif not is_own and not is_known(package_of(name)):
            scan.object_to(f"the function uses {package_of(name)}")
    for function in packer.copied:
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells if cell != CellType()}
        used = {name: function.__globals__.get(name) for name in names_in(function.__code__)[0]}
        package = function.__globals__.get("__package__") or ""
        scan.read_code(function.__code__, _bindings(used | closure), package)
        values = [*values, *(function.__defaults__ or ())]
    for dotted in _bindings(dict(enumerate(values))).values():
        if package_of(dotted) not in scan.modules and not is_listed(dotted):
            scan.object_to(f"the function uses {dotted}")


def _bindings(values: dict[Any, Any]) -> Bindings:
    """But for the modules that pytest has imported for its assertions."""
    named = {name: next(_names(each), "") for name, each in values.items() if str(name)[0] != "@"}
    return {name: dotted for name, dotted in named.items() if dotted}


def _names(value: Any) -> Iterator[str]:
    """What a module is called, or a library's function or class."""
    if isinstance(value, ModuleType):
        yield {"posixpath": "os.path"}.get(value.__name__, value.__name__)
    elif isinstance(value, type | FunctionType | BuiltinFunctionType):
        name, home = value.__name__, str(value.__module__)
        if is_known(package_of(home)):
            # It may come from a private module, such as `posix` or `scipy.optimize._minpack_py`.
            public = home.partition("._")[0]
            for module in (public, "os.path", *IN_PART, *sorted(WHOLE)):
                if vars(sys.modules.get(module, sys)).get(name) is value and is_listed(module):
                    yield f"{module}.{name}"
            yield public if is_listed(public) or home == "None" else f"{home}.{name}"

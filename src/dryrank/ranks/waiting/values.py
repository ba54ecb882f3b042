"""Follows names to the objects that a loop can reach, and notes what those hold.

It gives up on whatever may hold something out of sight: an iterator, a file, a compiled library.
"""

import builtins
import enum
import sys
from array import array
from collections import deque
from collections.abc import Iterable, Mapping
from functools import partial
from opcode import opmap
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any
from zlib import crc32

from dryrank.source.places import OURS, STANDARD, author
from dryrank.source.variables import variables_of

BYTES_A_STEP = 1000
IMMUTABLE = (bool, int, str, bytes, complex, range, slice, enum.Enum, type(None), type(...))
PLAIN_MODULES = ("builtins", "math", "operator", "_operator", "time", "numpy", "mpi4py.MPI")
FILE_QUERIES = ("stat", "lstat", "access", "listdir", "fspath", "getpid")
UNSEEN = (builtins.open, input, eval, exec, getattr, vars, globals, locals)
# Called by operators, and so under no name
OPERATORS = "bool len call contains getitem setitem getattr iter next enter exit eq ne lt gt iadd"
HOOKS = [f"__{name}__" for name in OPERATORS.split()]
FOR_ITER = opmap["FOR_ITER"]
HEAP_TYPE, IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Unknown(Exception):
    """The state is out of sight, or too large."""


class Walk:
    def __init__(self, effort: int) -> None:
        self.effort = effort
        self.found: list[object] = []
        self.floats: list[float] = []
        self.prints = self.looks_outside = self.reads_memory = False
        self._names: dict[str, None] = {}
        self._spaces: list[Mapping[str, Any]] = []
        self._seen: dict[int, object] = {}

    def add_names(self, names: Iterable[str]) -> None:
        """Each name is looked up in every namespace, as a variable or as an attribute."""
        for name in names:
            if name not in self._names:
                self._names[name] = None
                for space in self._spaces[:]:
                    if name in space:
                        self.visit(space[name])

    def add_space(self, space: Mapping[str, Any]) -> None:
        if self._is_new(space):
            self._spaces.append(space)
            for name in [name for name in self._names if name in space]:
                self.visit(space[name])

    def visit(self, value: Any) -> None:
        self._spend(1)
        kind = type(value)
        if issubclass(kind, IMMUTABLE):
            self.found.append(value)
        elif issubclass(kind, float):
            self.floats.append(float(value))
        elif not self._is_new(value):
            pass
        elif issubclass(kind, ModuleType):
            self._visit_module(value)
        elif kind is FunctionType:
            self._visit_function(value)
        elif kind is GeneratorType:
            self._visit_generator(value)
        elif kind is MethodType:
            self._visit_all([value.__self__, value.__func__])
        elif kind is property or kind is classmethod or kind is staticmethod:
            self.visit(value.fget if kind is property else value.__func__)
        elif kind is partial:
            self._visit_all([value.func, value.args, value.keywords])
        elif kind is BuiltinFunctionType:
            self._visit_builtin(value)
        elif issubclass(kind, type):
            self._visit_class(value)
            self.visit(vars(value).get("__init__") if not _is_compiled(value) else None)
        elif kind is not MethodDescriptorType:
            self._visit_object(value, kind)

    def _visit_module(self, module: ModuleType) -> None:
        if not str(vars(module).get("__name__")).startswith(("dryrank.", "mpi4py.MPI")):
            if "__getattr__" in vars(module) and not _is_plain(module.__name__):
                raise Unknown
            self.add_space(vars(module))

    def _visit_function(self, function: FunctionType) -> None:
        self.found.append(function.__code__)
        if author(function.__code__.co_filename) == OURS or _is_plain(function.__module__):
            return
        cells = [cell for cell in function.__closure__ or () if cell != CellType()]
        self._visit_all([*(function.__defaults__ or ()), *(cell.cell_contents for cell in cells)])
        self._visit_code(function.__code__, function.__globals__)

    def _visit_generator(self, generator: Any) -> None:
        """Such as one that backs off. The iterator of a `for` would be out of sight."""
        frame = generator.gi_frame
        if frame is None or generator.gi_yieldfrom or FOR_ITER in frame.f_code.co_code[::2]:
            raise Unknown
        self.found.append((frame.f_code, frame.f_lasti))
        self._visit_all(list(variables_of(frame).values()))
        self._visit_code(frame.f_code, frame.f_globals)

    def _visit_code(self, outermost: CodeType, variables: Mapping[str, Any]) -> None:
        self.add_space(variables)
        codes = [outermost]
        while codes:
            code = codes.pop()
            self.add_names(code.co_names)
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]

    def _visit_builtin(self, function: BuiltinFunctionType) -> None:
        owner = function.__self__
        if owner is not None and not isinstance(owner, ModuleType):
            self.visit(owner)
        elif function is print:
            self.prints = True
        elif function.__module__ == "posix" and function.__name__ in FILE_QUERIES:
            self.looks_outside = True
        elif function in UNSEEN or not _is_plain(function.__module__):
            raise Unknown

    def _visit_class(self, kind: type) -> None:
        for base in kind.__mro__:
            if _is_compiled(base) and not _is_plain(base.__module__) and base is not deque:
                raise Unknown
            if not _is_compiled(base) and not _is_plain(base.__module__):
                self.add_space(vars(base))
                self._visit_all([vars(base)[name] for name in HOOKS if name in vars(base)])

    def _visit_object(self, value: Any, kind: type) -> None:
        module = str(kind.__module__)
        if issubclass(kind, list | tuple | set | frozenset | deque | dict):
            self._spend(len(value))
            self.found.append(len(value))
            self._visit_all([*value, *value.values()] if isinstance(value, dict) else [*value])
        elif kind in (bytearray, array, memoryview) or hasattr(kind, "__array_interface__"):
            self._visit_memory(value)
            return
        elif module.startswith(("dryrank.", "mpi4py.MPI")):
            # What stands in for a function of another module is as plain as that one.
            self.visit(getattr(value, "__dict__", {}).get("real"))
            return
        elif _is_compiled(kind) and kind is not SimpleNamespace:
            if not (callable(value) and _is_plain(getattr(value, "__module__", module))):
                self._visit_lock(value, module)
            return
        if not _is_compiled(kind):
            self._visit_class(kind)
        if hasattr(kind, "__slots__"):
            self._visit_all([getattr(value, slot, None) for slot in kind.__slots__])
        attributes = getattr(value, "__dict__", {})
        self.add_space(attributes)
        if author(getattr(sys.modules.get(module), "__file__", None) or "") == STANDARD:
            self.add_names(attributes)  # its methods may be ours, whose names are not followed

    def _visit_lock(self, value: Any, module: str) -> None:
        if module != "_thread" or not hasattr(value, "locked"):
            raise Unknown
        self.found.append(value.locked())

    def _visit_memory(self, value: Any) -> None:
        try:
            view = memoryview(value)
        except (TypeError, ValueError):
            raise Unknown from None
        self._spend(view.nbytes // BYTES_A_STEP)
        if "O" in view.format:
            raise Unknown
        self.reads_memory = True
        self.found.append(crc32(view if view.c_contiguous else view.tobytes()))

    def _visit_all(self, values: Iterable[object]) -> None:
        for value in values:
            self.visit(value)

    def _is_new(self, value: object) -> bool:
        if id(value) in self._seen:
            return False
        self._seen[id(value)] = value
        return True

    def _spend(self, steps: int) -> None:
        self.effort -= steps
        if self.effort < 0:
            raise Unknown


def _is_plain(module: str | None) -> bool:
    """Whether a module's functions keep no state, or are the simulation's own."""
    name = module or ""
    if name.startswith(("numpy.", "dryrank.")):
        return not name.startswith("numpy.random")
    return name in PLAIN_MODULES


def _is_compiled(kind: type) -> bool:
    """Whether its objects may hold more than their attributes."""
    makes_its_own = type(vars(kind).get("__new__")) is BuiltinFunctionType
    return makes_its_own or not kind.__flags__ & HEAP_TYPE or bool(kind.__flags__ & IMMUTABLE_TYPE)

"""Compiles each of the user's files once for all the ranks."""

import ast
import builtins
import os
from collections.abc import Callable
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from dryrank.runtime.patches import Function, Patches
from dryrank.runtime.places import USER, author
from dryrank.runtime.process import ABSENT, PythonProcess, Setting, current, entry, unmeasured

Transform = Callable[[ast.Module, str], ast.Module]  # also given the file's name
_CLAIM, _SETATTR = "__dryrank_claim__", "__dryrank_setattr__"


class Compiler:
    def __init__(self, transform: Transform | None) -> None:
        self.transform = transform
        self._by_source: dict[tuple[bytes, str], CodeType] = {}
        self._by_file: dict[tuple[str, int, int], CodeType] = {}

    def install(self, patches: Patches) -> None:
        patches.divert(SourceFileLoader, "get_code", self._get_code)
        patches.replace(builtins, _CLAIM, _claim_attribute)
        patches.replace(builtins, _SETATTR, _set_attribute)
        for name in ("unittest.mock", "_pytest.monkeypatch"):
            patches.when_imported(
                name, lambda _, mock: patches.replace(mock, "setattr", _set_attribute)
            )

    def compile(self, source: bytes, file: str) -> CodeType:
        code = self._by_source.get((source, file))
        if code is None:
            with unmeasured():
                # ast.parse would put a frame of its own in the traceback of a syntax error.
                tree = compile(source, file, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
                assert isinstance(tree, ast.Module)
                if (process := current()) is not None:
                    process.program.rewrite(tree, source, file)
                if self.transform is not None:
                    tree = self.transform(tree, file)
                _announce_library_writes(tree)
                code = compile(ast.fix_missing_locations(tree), file, "exec", dont_inherit=True)
            self._by_source[source, file] = code
        return code

    def _get_code(
        self, process: PythonProcess, real: Function, loader: SourceFileLoader, name: str
    ) -> Any:
        file = loader.path
        users = author(file) == USER
        if not users and process.loading:
            return real(loader, name)
        status = os.stat(file)
        key = (file, status.st_mtime_ns, status.st_size)
        if key not in self._by_file:
            with unmeasured():
                code = self.compile(loader.get_data(file), file) if users else real(loader, name)
            self._by_file[key] = code
        return self._by_file[key]


def _announce_library_writes(tree: ast.Module) -> None:
    """Turn `tempfile.tempdir = x` into `claim(tempfile, "tempdir").tempdir = x`.

    Giving every library a `__setattr__` instead would slow down each read of its attributes.
    """
    nodes = list(ast.walk(tree))
    imported = {
        (node.asname or node.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.alias)
    }

    def is_imported(node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in imported

    for node in nodes:
        match node:
            case ast.Attribute(owner, name, ast.Store() | ast.Del()) if is_imported(owner):
                call = ast.Call(ast.Name(_CLAIM, ast.Load()), [owner, ast.Constant(name)], [])
                node.value = ast.copy_location(call, owner)
            case ast.Call(ast.Name("setattr") as callee, [owner, _, _]) if is_imported(owner):
                callee.id = _SETATTR


def _set_attribute(owner: Any, name: str, value: object) -> None:
    setattr(_claim_attribute(owner, name), name, value)


def _claim_attribute(owner: Any, name: str) -> Any:
    process = current()
    if process is None:
        return owner
    modules = process.interpreter.modules
    if modules.is_shared(owner):
        process.claim(entry(vars(owner), name))
    elif isinstance(owner, type) and owner.__module__ in modules.shared:
        read = partial(vars(owner).get, name, ABSENT)
        process.claim(Setting((id(owner), name), read, partial(_set_on_class, owner, name)))
    return owner


def _set_on_class(owner: type, name: str, value: object) -> None:
    if vars(owner).get(name, ABSENT) is value:
        return
    if value is ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, value)

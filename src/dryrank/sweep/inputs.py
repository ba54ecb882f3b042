"""Which files a run depended on, so that its result is kept only while they stay as they were."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.machinery import all_suffixes
from os import getcwd, stat  # bound now, because a run replaces parts of the module
from os.path import join, normpath
from stat import S_ISDIR
from typing import Any
from zlib import crc32

from dryrank.faults.python.existence import Function, tests_diverted
from dryrank.sandbox.view import View
from dryrank.source.places import OURS, author

# A path's state is found by the mark that ends it: a file has none.
LISTED, SEARCHED = "/", "/*.py"
_IMPORTABLE = (*all_suffixes(), ".dist-info")
_NOT_FILES = ("/dev/", "/proc/", "/sys/")


class Inputs:
    """Sees what Python opens, lists or tests for."""

    def __init__(self, named: Iterable[str], view: View) -> None:
        """`named` may be paths: a C library opens its files unseen."""
        self.view = view
        self.states: dict[str, str] = {}
        self.made: set[str] = set()
        for path in filter(os.path.isfile, named):
            self._note(os.path.abspath(path))
        self.is_listening = False
        sys.addaudithook(self._audit)

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.is_listening = True
        try:
            with tests_diverted(self._test):
                yield
        finally:
            self.is_listening = False

    def finish(self) -> dict[str, str]:
        """Each input's state when it was first read."""
        for module in list(sys.modules.values()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str):
                self._note(file)
        return dict(self.states)

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        if not self.is_listening:
            return
        path = self._real(arguments[0])
        if event != "open":
            caller = sys._getframe(1).f_code.co_filename
            if caller != __file__:
                for_modules = author(caller) == OURS or "importlib" in caller
                self._note(path + (SEARCHED if for_modules else LISTED))
        elif arguments[2] & (os.O_TRUNC | os.O_EXCL):
            self.made.add(path)
        elif not arguments[2] & os.O_WRONLY:
            folder, _, compiled = path.partition("/__pycache__/")
            self._note(f"{folder}/{compiled.partition('.')[0]}.py" if compiled else path)

    def _test(self, real: Function, /, path: Any, *args: Any, **keywords: Any) -> Any:
        if isinstance(path, str | bytes | os.PathLike) and keywords.get("dir_fd") is None:
            self._note(self._real(path))
        return real(path, *args, **keywords)

    def _real(self, name: Any) -> str:
        path = os.fsdecode(name or ".")
        return self.view.real(normpath(path if path.startswith("/") else join(getcwd(), path)))

    def _note(self, path: str) -> None:
        path = self.view.real(path)
        if path not in self.states and path not in self.made and not path.startswith(_NOT_FILES):
            self.states[path] = self.view.caller.ask(state_of, path)  # of the real file


def state_of(path: str) -> str:
    try:
        if not path.endswith((LISTED, SEARCHED)):
            status = stat(path)
            if S_ISDIR(status.st_mode):  # its times move with every file that comes or goes
                return "folder"
            return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        names = sorted(os.listdir(os.path.dirname(path)))
    except (OSError, ValueError):
        return "absent"
    if path.endswith(SEARCHED):
        names = [name for name in names if name.endswith(_IMPORTABLE)]
    return str(crc32(os.fsencode("/".join(names))))


def unchanged(states: Mapping[str, str]) -> bool:
    return all(state_of(path) == state for path, state in states.items())

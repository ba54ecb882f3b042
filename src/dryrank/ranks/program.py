"""What a rank runs. One program object serves all the ranks that run it."""

import ast
import builtins
import os
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, chdir
from importlib.machinery import PathFinder, SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, Protocol

from dryrank.errors import InputError
from dryrank.ranks.isolation.scan import Scan

PYTHON = re.compile(r"(python|pypy)[\d.]*")
EXECUTABLE_MAGIC = b"\x7fELF"


class Runner(Protocol):
    """What a Python program needs of the rank that runs it."""

    @property
    def rank(self) -> int: ...

    main_module: ModuleType

    @property
    def compile(self) -> Callable[[bytes, str], CodeType]: ...

    def unmeasured(self) -> AbstractContextManager[None]: ...

    def give(self, result: object) -> None:
        """Make this the rank's result, however the rank then ends."""


class Program:
    argv: list[str]
    directory: str | None = None  # goes first in sys.path
    starts_afresh = True  # or else it has the host's sys.path and logging
    errors: Sequence[tuple[int, BaseException]] = ()  # by rank, if it keeps what they raise

    def arguments(self) -> Sequence[object]:
        """All that it is given which may name a file."""
        return self.argv

    def move(self, moved: Callable[[Any], Any]) -> None:
        """Have it use a copy of the files. `moved` takes any argument."""
        self.argv = list(map(moved, self.argv))
        self.directory = moved(self.directory)

    def show_to(self, scan: Scan) -> None:
        """Have the scan read all the code that this will run."""
        raise NotImplementedError

    def packed(self, isolation: str) -> "Program":
        """The form in which it goes to the ranks of one run."""
        return self

    def received(self, result: object, rank: int) -> object:
        """What a rank has given, as the host is to see it."""
        return result

    def first_imports(self) -> Sequence[str]:
        """What it imports before anything else, if that is not in a script's text."""
        return ()

    def main_module(self) -> ModuleType:
        module = ModuleType("__main__")
        vars(module)["__builtins__"] = builtins
        return module

    def rewrite(self, tree: ast.Module, source: bytes, file: str) -> None:
        """Change the syntax tree of one of the user's files, before it is compiled."""

    def run(self, runner: Runner) -> None:
        raise NotImplementedError


def search_path(program: Program, hosts: Sequence[str] | None = None) -> list[str]:
    """A rank's first `sys.path`."""
    path = list(sys.path if hosts is None else hosts)
    return path if program.directory is None else [program.directory, *path]


def _execute(runner: Runner, source: bytes, file: str) -> None:
    # Unlike `exec`, a call adds nothing to the C stack, which every switch of ranks copies.
    FunctionType(runner.compile(source, file), vars(runner.main_module))()


class Application(NamedTuple):
    """A program, and how many ranks run it."""

    ranks: int
    program: Program
    directory: str | None = None


class Script(Program):
    """`python PATH ARGS`."""

    def __init__(self, path: str | os.PathLike[str], args: Sequence[str] = ()) -> None:
        self.argv = [os.fspath(path), *args]
        self.file = os.path.abspath(path)
        if os.path.isdir(self.file):
            self.file = os.path.join(self.file, "__main__.py")
        self.directory = os.path.dirname(os.path.realpath(self.file))
        self.loader = SourceFileLoader("__main__", self.file)
        try:
            self.source = self.loader.get_data(self.file)
        except OSError as error:
            raise InputError(_unreadable(self.argv[0], error)) from None
        if b"\0" in self.source:
            raise InputError(f"{self.argv[0]} is a binary file, but not one that can be executed")

    def move(self, moved: Callable[[Any], Any]) -> None:
        super().move(moved)
        self.file = moved(self.file)

    def show_to(self, scan: Scan) -> None:
        scan.read_source(self.source, self.file)

    def main_module(self) -> ModuleType:
        module = super().main_module()
        module.__file__ = self.file
        module.__loader__ = self.loader
        return module

    def run(self, runner: Runner) -> None:
        _execute(runner, self.source, self.file)


class Source(Program):
    """`python -c TEXT ARGS`."""

    directory = ""

    def __init__(self, text: str, args: Sequence[str] = ()) -> None:
        self.argv = ["-c", *args]
        self.source = text.encode()

    def show_to(self, scan: Scan) -> None:
        scan.read_source(self.source, "<string>")

    def run(self, runner: Runner) -> None:
        _execute(runner, self.source, "<string>")


class Module(Program):
    """`python -m NAME ARGS`."""

    def __init__(self, name: str, args: Sequence[str] = ()) -> None:
        self.name = name
        self.argv = ["-m", *args]
        self.directory = os.getcwd()
        search = [self.directory, *sys.path]
        top = name.partition(".")[0]
        if top and not PathFinder.find_spec(top, search):
            from importlib.util import find_spec

            if not find_spec(top):
                top = ""
        if not top:
            raise InputError(f"no module named {name!r}")

    def show_to(self, scan: Scan) -> None:
        if scan.is_users(self.name.partition(".")[0]):
            scan.read_import(self.name, "-m")
            scan.read_import(f"{self.name}.__main__", "-m")
        elif self.name in ("mpi4py", "mpi4py.run", "mpi4py.futures"):  # these run another
            try:
                inner = from_command(self.argv[1:])
            except InputError:
                scan.object_to(f"-m {self.name} is given no program")
            else:
                scan.search.insert(0, inner.directory or "")
                inner.show_to(scan)
        elif self.name != "mpi4py.bench":
            scan.object_to(f"the program is the installed module {self.name}")

    def run(self, runner: Runner) -> None:
        import runpy

        runpy._run_module_as_main(self.name)  # type: ignore[attr-defined]


class Executable(Program):
    """A compiled program, or a script for another interpreter. It needs a process."""

    def __init__(self, path: str, argv: Sequence[str]) -> None:
        self.file = os.path.abspath(path)
        self.argv = list(argv)

    def show_to(self, scan: Scan) -> None:
        scan.object_to(f"{self.argv[0]} is not for this Python")


def is_program(path: str) -> bool:
    """As opposed to a file of data, which may be marked as executable too."""
    return path.endswith(".py") or _first_line(path).startswith((EXECUTABLE_MAGIC, b"#!"))


def _first_line(path: str) -> bytes:
    if not os.path.isfile(path) or path.endswith(".py") or not os.access(path, os.R_OK):
        return b""
    with open(path, "rb") as file:
        return file.read(256).partition(b"\n")[0]


def from_path(name: str, args: Sequence[str] = (), search: Sequence[str] = ("",)) -> Program:
    """The program that `mpiexec NAME ARGS` runs; or a Python script, which need not be executable.

    It is looked for in the folders of `search`, and then in PATH.
    """
    nearby = (os.path.join(folder, name) for folder in search)
    path = next(filter(os.path.exists, nearby), None) or shutil.which(name) or name
    first_line = _first_line(path)
    if not first_line.startswith((EXECUTABLE_MAGIC, b"#!")) or _runs_here(first_line):
        return Script(path, args)
    if not os.access(path, os.X_OK):
        raise InputError(f"{name} may not be executed: allow that with chmod +x")
    return Executable(path, [name, *args])


def _runs_here(first_line: bytes) -> bool:
    """Whether a script is for this Python, or for any."""
    words = os.fsdecode(first_line.removeprefix(b"#!")).split() if first_line[:2] == b"#!" else []
    if len(words) > 1 and os.path.basename(words[0]) == "env":
        return bool(PYTHON.fullmatch(words[-1]))
    if not words or not PYTHON.fullmatch(os.path.basename(words[0])):
        return False
    is_of_an_environment = os.path.exists(os.path.join(os.path.dirname(words[0]), "../pyvenv.cfg"))
    return not is_of_an_environment or os.path.dirname(words[0]) == os.path.dirname(sys.executable)


def spawned(name: str, args: Sequence[str], directory: str, search: Sequence[str]) -> Program:
    """The program that a rank asks for in `Spawn`."""
    with chdir(directory):
        if name == sys.executable or PYTHON.fullmatch(name):
            return from_command(args)
        return from_path(name, args, search)


def from_command(words: Sequence[str]) -> Program:
    """The program that `python WORDS` runs. The interpreter's own flags are passed over."""
    rest = list(words)
    while rest and rest[0].startswith("-"):
        flag = rest.pop(0)
        if flag[:2] in ("-m", "-c") and (flag[2:] or rest):
            kind = Module if flag[:2] == "-m" else Source
            return kind(flag[2:] or rest.pop(0), rest)
        if flag in ("-W", "-X"):
            del rest[:1]
    if not rest:
        raise InputError(f"`python {' '.join(words)}` names no program")
    return Script(rest[0], rest[1:])


def _unreadable(path: str, error: OSError) -> str:
    from difflib import get_close_matches
    from glob import escape, glob

    neighbours = glob(os.path.join(escape(os.path.dirname(path)), "*.py"))
    nearest = [name for name in get_close_matches(path, neighbours, 1) if name != path]
    hint = f"; did you mean {nearest[0]}?" if nearest else ""
    return f"cannot read the program {error.filename or path}: {error.strerror}{hint}"

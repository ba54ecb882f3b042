"""What a rank's Python does with paths. Audit events tell of all but its tests for existence."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from types import FrameType
from typing import Any

from dryrank.engine.task import Running, Task, running
from dryrank.faults.python import audit
from dryrank.faults.python.existence import tests_diverted
from dryrank.ranks.shared.process import current
from dryrank.source.places import INSTALLED, OURS, USER, author

_NO_FILES = ("/proc/", "/sys/", "/dev/fd/", "/dev/std")
# For each event: the listener's method, how many paths come first, and where their dir_fds are.
_EVENTS = {
    "open": ("opening", 1, ()),
    "os.mkdir": ("making", 1, (2,)),
    "os.remove": ("removing", 1, (1,)),
    "os.rmdir": ("removing", 1, (1,)),
    "shutil.rmtree": ("removing", 1, ()),
    "os.rename": ("renaming", 2, (2, 3)),
    "os.link": ("linking", 2, (2, 3)),
    "os.symlink": ("linking", 2, (2,)),
    "os.listdir": ("listing", 1, ()),
    "os.scandir": ("listing", 1, ()),
    "fcntl.flock": ("locking", 0, ()),
    "fcntl.lockf": ("locking", 0, ()),
}
_NAMING = {"making": True, "linking": True, "removing": False, "renaming": False}


class PathListener:
    """Paths are absolute. Each call comes just before the rank's, which may yet fail."""

    def opening(self, task: Task, path: str, flags: int, descriptor: int) -> None:
        """The file will have that descriptor, if it can be opened."""

    def may_wait(self, task: Task, path: str, to_exist: bool) -> None:
        """The program's own code is about to make a path, or to take one away, and can be held up.

        A package cannot be, since ranks may share its state.
        """

    def making(self, task: Task, path: str) -> None:
        """A folder."""

    def removing(self, task: Task, path: str) -> None:
        """A file, or a folder with all that is in it."""

    def renaming(self, task: Task, old: str, new: str) -> None: ...

    def linking(self, task: Task, old: str, new: str) -> None: ...

    def testing(self, task: Task, path: str) -> None:
        """Whether it exists, or what it is."""

    def listing(self, task: Task, path: str) -> None: ...

    def locking(self, task: Task) -> None:
        """Any file, or unlocking it."""


_listeners: list[tuple[PathListener, Running]] = []


@contextmanager
def told_of_paths(listener: PathListener, running: Running = running) -> Iterator[None]:
    audit.listen()
    with ExitStack() as stack:
        if type(listener).testing is not PathListener.testing:
            stack.enter_context(tests_diverted(_test))
        _listeners.append((listener, running))
        stack.callback(_listeners.clear)
        audit.handlers.update(dict.fromkeys(_EVENTS, _hear))
        stack.callback(audit.handlers.clear)
        yield


def _test(real: Callable[..., Any], /, path: Any, *args: Any, **keywords: Any) -> Any:
    if _listeners and keywords.get("dir_fd") is None:
        _tell("testing", (path,))
    return real(path, *args, **keywords)


def _hear(event: str, args: tuple[Any, ...]) -> None:
    method, paths, folders = _EVENTS[event]
    if all(args[at] in (-1, None) for at in folders):
        _tell(method, args[:paths], *args[2:3] if event == "open" else ())


def _tell(method: str, names: tuple[Any, ...], *flags: int) -> None:
    listener, who = _listeners[0]
    task = who.task
    if task is None or task.calls or (who is running and current() is None):
        return
    authors = _authors(sys._getframe(2)) if names else {USER}
    if USER not in authors or any(isinstance(name, int) for name in names):
        return
    changes_name = method in _NAMING and INSTALLED not in authors
    if changes_name:
        task.enter()  # a wait is no part of its compute
    task.calls += 1  # what the listener does with files is not the rank's doing
    try:
        # The program is about to get the error itself.
        with suppress(OSError, TypeError, ValueError):
            paths = [_absolute(os.fsdecode(name or os.curdir)) for name in names]
            if not any(_is_private(path, INSTALLED in authors) for path in paths):
                if changes_name:
                    makes = _NAMING[method]
                    listener.may_wait(task, paths[-1 if makes else 0], makes)
                opened = (*flags, _next_descriptor()) if flags else ()
                getattr(listener, method)(task, *paths, *opened)
    finally:
        task.calls -= 1
        if changes_name:
            task.leave()


def _authors(frame: FrameType | None) -> set[int]:
    """Those of the stack down to the user's line, or none if an import or dryrank is at work."""
    authors: set[int] = set()
    if frame is not None and frame.f_code.co_filename == audit.__file__:  # if it is not compiled
        frame = frame.f_back
    while frame is not None and USER not in authors:
        file = frame.f_code.co_filename
        if author(file) == OURS or file.startswith("<frozen importlib"):
            return set()
        authors.add(author(file))
        frame = frame.f_back
    return authors


def _absolute(name: str) -> str:
    folder, last = os.path.split(os.path.abspath(name))
    return os.path.join(os.path.realpath(folder), last)


def _is_private(path: str, by_package: bool) -> bool:
    """Packages keep caches in hidden folders and beside their code, and guard them in own ways."""
    if path.startswith(_NO_FILES) or (path.startswith("/dev/") and "/dev/shm/" not in path):
        return True
    if not by_package:
        return False
    beyond = path.removeprefix(os.path.commonpath([path, os.getcwd()]))
    return "/." in beyond or "__pycache__" in beyond or author(path) == INSTALLED


def _next_descriptor() -> int:
    """POSIX gives out the lowest that is free."""
    descriptor = os.open(os.devnull, os.O_RDONLY)
    os.close(descriptor)
    return descriptor

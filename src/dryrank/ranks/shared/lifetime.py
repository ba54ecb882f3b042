"""A process's life, in the order of Python's own: the program, its threads, its exit handlers."""

import atexit
import os
import sys
import weakref
from collections.abc import Callable
from functools import partial
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, NoReturn

from dryrank.engine.task import Killed
from dryrank.ranks.failure import failure_of
from dryrank.ranks.memory.watch import MemoryWatch
from dryrank.ranks.shared.patches import Patches
from dryrank.ranks.shared.process import Private, PythonProcess, as_host, current_task, simulating
from dryrank.ranks.shared.stand_ins import Function
from dryrank.ranks.shared.state import streams, threads
from dryrank.ranks.timing.stopwatch import unmeasured
from dryrank.source.modules import is_users
from dryrank.source.places import user_traceback

exit_handlers: Private[list["partial[Any]"]] = Private(lambda _: [])
_DEFINITIONS = (ModuleType, type, FunctionType, BuiltinFunctionType)


def install(patches: Patches) -> None:
    patches.divert(atexit, "register", _register)
    patches.divert(atexit, "unregister", _unregister)
    patches.divert(weakref.finalize, "__init__", _add_finalizer)
    patches.divert(os, "_exit", _exit)


def life(memory: MemoryWatch, directory: str | None) -> Callable[[], None]:
    """The body of every process's main task. A `partial` would lengthen its C stack."""
    return lambda: _live(memory, directory)


def _live(memory: MemoryWatch, directory: str | None) -> None:
    task = current_task()
    process = task.owner
    assert isinstance(process, PythonProcess)
    try:
        try:
            if directory is not None:
                os.chdir(directory)
            status = _run_program(process)
            _shut_down(process)
        except Killed:
            raise
        except BaseException as error:
            if task.killed:
                return
            if isinstance(error, MemoryError) and (refusal := memory.explain(error, process.rank)):
                process.ranks.stop(refusal)
            status = _fail(process, error)
            _call_handlers(process)
        if not task.killed:
            _end(process, status)
    finally:
        _release(process)


def _exit(process: PythonProcess, _: Function, status: int) -> NoReturn:
    with simulating():
        _end(process, status & 0xFF)
        threads.kill(process, including_this=True)
    raise Killed


def _run_program(process: PythonProcess) -> int:
    try:
        process.program.run(process)
    except SystemExit as request:
        return _status(request)
    return 0


def _status(request: SystemExit) -> int:
    if request.code is None or isinstance(request.code, int):
        return (request.code or 0) & 0xFF
    print(request.code, file=sys.stderr)
    return 1


def _shut_down(process: PythonProcess) -> None:
    if process.values is not None:
        threads.join(process)
        _call_handlers(process)
        threads.kill(process)
    if process.program.starts_afresh:  # what a function returns may need its globals
        _drop_globals(process)
    process.exiting()


def _call_handlers(process: PythonProcess) -> None:
    handlers = exit_handlers.peek(process)
    while handlers:
        handler = handlers.pop()
        try:
            handler()
        except (Exception, SystemExit) as error:
            heading = f"Exception ignored in atexit callback: {handler.func!r}"
            print(heading, user_traceback(error), sep="\n", end="", file=sys.stderr)


def _drop_globals(process: PythonProcess) -> None:
    """Close the files left open and run the finalizers, while it is still this process's turn."""
    modules = [process.main_module]
    if process.modules is not None:
        process.table.withdraw()
        modules += filter(is_users, process.modules.values())
    for module in modules:
        names = vars(module)
        for name in reversed(list(names)):
            if name[:2] != "__" and not issubclass(type(names.get(name)), _DEFINITIONS):
                names.pop(name, None)


def _fail(process: PythonProcess, error: BaseException) -> int:
    """Keep the error for the report, and give a hook of the program's own its turn."""
    with unmeasured(), as_host():
        process.error, process.failure = error, failure_of(error)
        process.ranks.failed(process.rank, process.failure)
    if (
        process.has_claimed((id(vars(sys)), "excepthook"))
        and sys.excepthook is not sys.__excepthook__
    ):
        try:
            sys.excepthook(type(error), error, error.__traceback__)
        except SystemExit as request:
            return _status(request)
        except Exception as second:
            print("Error in sys.excepthook:", user_traceback(second), sep="\n", file=sys.stderr)
    return 1


def _end(process: PythonProcess, status: int) -> None:
    process.exit_status = status
    process.ended()
    if process.error is not None:
        threads.kill(process)


def _release(process: PythonProcess) -> None:
    if process.values is not None or process.has_state:
        streams.finish(process)
        process.drop_claims()
        process.values = None


def _register(
    process: PythonProcess, real: Function, handler: Any, /, *args: Any, **kw: Any
) -> Any:
    if process.is_loading:
        return real(handler, *args, **kw)
    exit_handlers.of(process).append(partial(handler, *args, **kw))
    return handler


def _add_finalizer(process: PythonProcess, real: Function, /, *args: Any, **kwargs: Any) -> None:
    with as_host():  # the first one registers a handler that ends them all
        real(*args, **kwargs)
    finalizer = args[0]
    if not process.is_loading:
        exit_handlers.of(process).append(partial(lambda: finalizer.atexit and finalizer()))


def _unregister(process: PythonProcess, _: Function, function: Any) -> None:
    handlers = exit_handlers.of(process)
    handlers[:] = [handler for handler in handlers if handler.func != function]

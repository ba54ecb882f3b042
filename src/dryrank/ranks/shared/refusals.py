"""What only a real process can do. A rank that was asked to share the interpreter is told so."""

import os
import re
import signal
import sys
from functools import lru_cache, partial
from typing import Any, NoReturn

from dryrank.ranks.shared.patches import Patches
from dryrank.ranks.shared.process import PythonProcess, as_host
from dryrank.ranks.shared.stand_ins import Function

CURE = "run with --isolation process"
_MPI_LIBRARY = re.compile(r"\blib(?:mpi|mpich|mpifort|mpicxx)(?:[_-]\w+)*\.[\w.]+")
_LIST_LIBRARIES = ["otool", "-L"] if sys.platform == "darwin" else ["ldd"]


def install(patches: Patches) -> None:
    for module, names in ((os, "fork forkpty execv execve"), (signal, "alarm setitimer")):
        for name in names.split():
            patches.divert(module, name, partial(_refuse_call, f"{module.__name__}.{name}"))
    patches.when_imported("multiprocessing.pool", _refuse_pools)
    patches.when_imported("ctypes", lambda _, ctypes: patches.divert(ctypes, "_dlopen", _dlopen))


def _refuse_pools(patches: Patches, pool: Any) -> None:
    """Even a pool of threads waits on a real pipe, which would stop every rank."""

    def refuse(process: PythonProcess, _: Function, made: Any, /, *__: Any, **___: Any) -> None:
        made._state = pool.INIT  # its finalizer reads that
        _refuse_call("a pool of multiprocessing", process)

    patches.divert(pool.Pool, "__init__", refuse)


def _refuse_call(what: str, process: PythonProcess, /, *_: Any, **__: Any) -> NoReturn:
    raise NotImplementedError(_refusal(process, f"{what} needs a process of the rank's own"))


def _refusal(process: PythonProcess, message: str) -> str:
    """The program may catch the error and carry on, so the user is told as well."""
    process.ranks.remarks.add("unsupported", message, cure=CURE)
    return f"{message}; {CURE}"


def refuse_if_linked_to_mpi(process: PythonProcess, name: str, file: str) -> None:
    """Compiled code that called the real library would see a world of one rank."""
    with process.unmeasured(), as_host():
        library = _linked_mpi(file)
    if library is not None:
        message = _refusal(process, f"{name} calls MPI from compiled code ({library})")
        raise ImportError(message, name=name, path=file)


@lru_cache(maxsize=4096)
def _linked_mpi(file: str) -> str | None:
    """The name of the MPI library that a shared object is, or needs however indirectly."""
    import shutil
    import subprocess

    names = os.path.basename(file)
    if os.path.isfile(file) and shutil.which(_LIST_LIBRARIES[0]):
        command = [*_LIST_LIBRARIES, os.path.abspath(file)]
        names += " " + os.fsdecode(subprocess.run(command, capture_output=True).stdout)
    found = _MPI_LIBRARY.search(names)
    return found[0] if found else None


def _dlopen(process: PythonProcess, real: Function, name: Any, mode: int = 0) -> Any:
    if name and not mode & os.RTLD_NOLOAD:
        refuse_if_linked_to_mpi(process, os.fsdecode(name), os.fsdecode(name))
    return real(name, mode)

"""The formats that `--trace` writes, chosen by the file's extension."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from dryrank.errors import InputError, unknown
from dryrank.formats import files

if TYPE_CHECKING:
    from dryrank.analysis.tracing.trace import Trace

_MODULES = {".json": "perfetto", ".otf2": "otf2", ".goal": "goal"}


def check_trace_path(path: files.FilePath) -> None:
    """Refuse now, before a long run, a trace that could not be written after it."""
    extension = _extension(path)
    files.check_writable(path)
    if extension == ".otf2":
        _writer(path).check_archive(path)


def write_trace(trace: "Trace", path: files.FilePath) -> None:
    if not trace.complete and _extension(path) == ".goal":
        raise InputError(
            f"cannot write {path}: the run is longer than a trace can hold, "
            "and a schedule that stops short could not be replayed"
        )
    _writer(path).write(trace, path)


def _extension(path: files.FilePath) -> str:
    extension = os.path.splitext(path)[1].lower()
    if extension not in _MODULES:
        raise InputError(f"{path}: {unknown('trace extension', extension, _MODULES)}")
    return extension


def _writer(path: files.FilePath) -> Any:
    return import_module(f"dryrank.formats.traces.{_MODULES[_extension(path)]}")

"""Run unmodified mpi4py programs on a simulated parallel machine."""

from importlib import import_module
from typing import TYPE_CHECKING

from dryrank.version import __version__

if TYPE_CHECKING:
    from dryrank.api.check import Check, check
    from dryrank.api.compute import compute
    from dryrank.api.graph import graph
    from dryrank.api.machine import Machine
    from dryrank.api.mapping import mapping
    from dryrank.api.run import Run, run
    from dryrank.api.scale import Sweep, scale
    from dryrank.errors import InputError

__all__ = [
    "Check",
    "InputError",
    "Machine",
    "Run",
    "Sweep",
    "__version__",
    "check",
    "compute",
    "graph",
    "mapping",
    "run",
    "scale",
]

# A name loads when it is first used, so a program under real MPI pays nothing for the import.
_HOMES = {
    "Check": "dryrank.api.check",
    "InputError": "dryrank.errors",
    "Machine": "dryrank.api.machine",
    "Run": "dryrank.api.run",
    "Sweep": "dryrank.api.scale",
    "check": "dryrank.api.check",
    "compute": "dryrank.api.compute",
    "graph": "dryrank.api.graph",
    "mapping": "dryrank.api.mapping",
    "run": "dryrank.api.run",
    "scale": "dryrank.api.scale",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'dryrank' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

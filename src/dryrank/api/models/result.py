"""What the results of all models share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from dryrank.api.machine import Machine
from dryrank.api.run import exit_status
from dryrank.engine.result import Result
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.formats.run_json import run_fields
from dryrank.machine.platform import Platform
from dryrank.report.document import Showable


@dataclass(kw_only=True, repr=False)
class ModelRun(Result, Showable):
    """A run's result, with a model's own figures."""

    def __post_init__(self) -> None:
        self.exit_status = exit_status(self)

    @abstractmethod
    def _figures(self) -> dict[str, Any]: ...

    def _fields(self) -> dict[str, object]:
        return run_fields(self) | self._figures()


def platform_for(machine: Machine | FilePath, ranks: int, seed: int) -> Platform:
    if not hasattr(seed, "__index__"):
        raise InputError(f"the seed must be a whole number, not {seed!r}")
    return Machine(machine).resolve(ranks, int(seed))

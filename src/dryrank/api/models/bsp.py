"""`dryrank.bsp`: run a bulk-synchronous program."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import fsum
from typing import Any

from dryrank import wording
from dryrank.api.machine import Machine
from dryrank.api.models.result import ModelRun, platform_for
from dryrank.api.run import compute_factor
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.models.bsp.supersteps import Execution, Superstep, measure
from dryrank.models.classics.study import MOST_RANKS
from dryrank.models.parameters import seconds, whole
from dryrank.models.workers import Team
from dryrank.report.document import Document
from dryrank.report.models.bsp import parameters, superstep_blocks
from dryrank.report.models.parts import on_a_machine


@dataclass(kw_only=True, repr=False)
class BSPRun(ModelRun):
    supersteps: list[Superstep]
    g: float
    l: float  # noqa: E741
    _machine_summary: str

    @property
    def cost(self) -> float:
        return fsum(step.cost for step in self.supersteps)

    def _figures(self) -> dict[str, Any]:
        return {"g": self.g, "l": self.l, "supersteps": [s._asdict() for s in self.supersteps]}

    def _document(self) -> Document:
        steps = wording.count(len(self.supersteps), "superstep")
        verdict = f"{steps} in {wording.duration(self.time)} on {wording.count(self.ranks, 'rank')}"
        blocks = superstep_blocks(self.supersteps, parameters(self.g, self.l))
        return on_a_machine(self, "dryrank.bsp", self._machine_summary, verdict, blocks)


def bsp(
    program: Callable[..., object],
    ranks: int,
    *,
    machine: Machine | FilePath = "cluster",
    period: str | float | None = None,
    compute: str | float = "measured",
    seed: int = 0,
    args: Sequence[object] = (),
) -> BSPRun:
    """Call `program(process, *args)` on every rank. With a `period`, syncs end on its multiples."""
    if not callable(program):
        raise InputError(f"a BSP program is a function, not {program!r}")
    if not isinstance(args, list | tuple):
        raise InputError(f"args is a list of the program's arguments, not {args!r}")
    platform = platform_for(machine, ranks, seed)
    every = None if period is None else seconds("period", period, zero=False)
    team = Team(platform, None, seed, compute_factor(compute))
    g, latency = measured = measure(Team(platform)).parameters
    execution = Execution(lambda process: program(process, *args), team, measured, every)
    result = execution.run()
    steps, summary = execution.supersteps, platform.summary
    return BSPRun(**vars(result), supersteps=steps, g=g, l=latency, _machine_summary=summary)


@dataclass(kw_only=True, repr=False)
class BSPMeasurement(BSPRun):
    """The three supersteps that give a machine's g and l."""

    def _document(self) -> Document:
        found = parameters(self.g, self.l)
        verdict = f"{found} on {wording.count(self.ranks, 'rank')}"
        blocks = superstep_blocks(self.supersteps, found)
        return on_a_machine(self, "dryrank model bsp", self._machine_summary, verdict, blocks)


def measure_machine(*, n: Any, machine: Machine | FilePath = "cluster", seed: int = 0) -> BSPRun:
    platform = platform_for(machine, whole("n", n, MOST_RANKS), seed)
    (g, latency), steps, result = measure(Team(platform, None, seed))
    summary = platform.summary
    return BSPMeasurement(
        **vars(result), supersteps=steps, g=g, l=latency, _machine_summary=summary
    )

"""`dryrank.systolic`: run an array of cells on a common beat."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

from dryrank import wording
from dryrank.api.machine import Machine
from dryrank.api.models.result import ModelRun, Watch, platform_for
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.models.arrays import builtin
from dryrank.models.arrays.cells import Design
from dryrank.models.arrays.clock import Clock, Film
from dryrank.models.arrays.wiring import Grid, grid_named
from dryrank.models.parameters import seconds, whole
from dryrank.models.workers import Team
from dryrank.report import document as doc
from dryrank.report.models import parts
from dryrank.report.models.arrays import array_blocks

MOST_BEATS = 10_000_000


@dataclass(kw_only=True, repr=False)
class SystolicRun(ModelRun):
    memory: dict[str, Any]  # each register at the end, in the shape of the grid
    outputs: dict[str, list[list[Any]]]  # what left the array, by flow and edge cell
    activity: list[int]  # the cells that worked, by beat
    value: Any = None  # of a built-in array
    _operands: dict[str, Any] = field(default_factory=dict)
    _grid: Grid
    _film: Film
    _flows: Mapping[str, str]

    @property
    def beats(self) -> int:
        return len(self.activity)

    @property
    def utilisation(self) -> float:
        return sum(self.activity) / (self._grid.cells * self.beats) if self.beats else 0.0

    @property
    def figures(self) -> dict[str, Any]:
        counts = {"cells": self._grid.cells, "beats": self.beats, "activity": self.activity}
        return {**counts, "utilisation": self.utilisation, **self._operands, "value": self.value}

    def _document(self) -> doc.Document:
        used = f"{wording.percent(self.utilisation)} utilised"
        verdict = f"{wording.count(self.beats, 'beat')} on {self._grid}, {used}"
        shown = {**self._operands, "value": self.value} if self._operands else {}
        glimpses = {name: parts.glimpse(value) for name, value in shown.items()}
        cut = [name for name, text in glimpses.items() if text.endswith("…")]
        in_full = [
            doc.Code(f"{name} =\n{shown[name]}") for name in cut
        ]  # NumPy abridges the largest
        facts = [(name, text) for name, text in glimpses.items() if name not in cut]
        activity = parts.profile("Cells at work", self.activity, "beat")
        pictures = chain(array_blocks(self._film, self._flows, self.beats), activity)
        facts.append(("time", wording.duration(self.time)))
        blocks: list[doc.Block] = [doc.Facts(facts), doc.PageOnly(pictures), *in_full]
        if self.ranks == 1:
            return self._with_profile(doc.Document(self._title, verdict, blocks), in_seconds=True)
        return self._led_by(verdict, blocks)


def systolic(
    cell: Any,
    grid: str,
    *,
    flows: Mapping[str, str] | None = None,
    inputs: Mapping[str, Any] | None = None,
    memory: Mapping[str, Any] | None = None,
    beats: int | None = None,
    ranks: int = 1,
    machine: Machine | FilePath = "cluster",
    beat_time: str | float = "1us",
    seed: int = 0,
    profile: bool = False,
    trace: FilePath | None = None,
) -> SystolicRun:
    """Run `cell` on a grid until all has flowed out, or for `beats`.

    `cell` takes each register by name, as an array over the cells at work, and returns a dict of
    those that it changes.
    """
    for name, given in {"flows": flows, "inputs": inputs, "memory": memory}.items():
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{name} is a dict by the names of registers, not {given!r:.40}")
    count = None if beats is None else whole("beats", beats, MOST_BEATS, zero=True)
    design = Design(
        cell, grid_named(grid), flows or {}, inputs or {}, memory or {}, count, may_overflow=True
    )
    return _run(design, ranks, machine, beat_time, seed, Watch(profile, trace))[0]


def built_in(
    name: str,
    *,
    a: Any = None,
    b: Any = None,
    n: Any = 4,
    ranks: int = 1,
    machine: Machine | FilePath = "cluster",
    beat_time: str | float = "1us",
    seed: int = 0,
    profile: bool = False,
    trace: FilePath | None = None,
) -> SystolicRun:
    array, operands = builtin.build(name, {"a": a, "b": b}, n, seed)
    run, clock = _run(array.design, ranks, machine, beat_time, seed, Watch(profile, trace))
    run.value, run._operands = array.answer(clock.cells), operands
    run._title = f"dryrank model {name}"
    return run


def _run(
    design: Design,
    ranks: int,
    machine: Machine | FilePath,
    beat_time: str | float,
    seed: int,
    watch: Watch,
) -> tuple[SystolicRun, Clock]:
    platform = platform_for(machine, ranks, seed)
    team = Team(platform, watch.recorder, seed)
    clock = Clock(design, team, seconds("beat_time", beat_time))
    result, cells = clock.run(), clock.cells
    run = SystolicRun(
        **vars(result),
        memory={name: cells.registers[name].reshape(design.grid.shape) for name in design.memory},
        outputs={name: flow.drained for name, flow in cells.flows.items()},
        activity=cells.activity,
        _grid=design.grid,
        _film=clock.film,
        _flows=design.flows,
        _title="dryrank.systolic",
        _machine_summary=platform.summary,
    )
    return watch.finish(run, platform), clock

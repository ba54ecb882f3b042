"""`dryrank.graph`: analyse a task graph, and run it on a simulated machine."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, overload

from dryrank.api.machine import Machine
from dryrank.api.run import compute_factor
from dryrank.engine.observer import Observer
from dryrank.engine.result import Result
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.formats.task_attributes import listing_of
from dryrank.formats.task_file import read_tasks
from dryrank.machine.units import parse_time
from dryrank.models.graphs.execution import Slot
from dryrank.models.graphs.listing import Listing
from dryrank.models.graphs.measures import Measures, measure
from dryrank.models.graphs.run import Schedule, execute, scheduler_named
from dryrank.models.graphs.task_graph import TaskGraph
from dryrank.report.document import Document, Showable
from dryrank.report.graph import graph_document


@dataclass(kw_only=True, repr=False)
class GraphAnalysis(Measures, Showable):
    """A task graph's work, span and concurrency, and the values of its tasks if they have any."""

    values: dict[Hashable, Any]
    value: Any
    _graph: TaskGraph
    _title: str
    _notes: list[str]

    def _document(self) -> Document:
        return graph_document(self._title, self._graph, self, self._notes)


@dataclass(kw_only=True, repr=False)
class GraphRun(Result, GraphAnalysis):
    """A task graph's analysis, and the run of its schedule."""

    scheduler: str
    schedule: list[Slot]
    lower_bound: float
    _machine_summary: str

    @property
    def makespan(self) -> float:
        return self.time

    def _ran(self) -> Schedule:
        return Schedule(self.scheduler, self.schedule, self.lower_bound, self)

    def _document(self) -> Document:
        ran, machine = self._ran(), self._machine_summary
        return graph_document(self._title, self._graph, self, self._notes, ran, machine)


@overload
def graph(source: object, ranks: None = None, **options: Any) -> GraphAnalysis: ...
@overload
def graph(source: object, ranks: int, **options: Any) -> GraphRun: ...
def graph(  # type: ignore[misc]
    source: object,
    ranks: int | None = None,
    *,
    machine: Machine | FilePath = "cluster",
    scheduler: str | None = None,
    cost: str | None = None,
    unit: str | float | None = None,
    compute: str | float = "measured",
    seed: int = 0,
) -> GraphAnalysis:
    """Analyse a task graph: a file, a NetworkX graph, or a Dask graph or collection.

    With `ranks`, also schedule it, and run the schedule on the machine.
    """
    scheduler = None if scheduler is None else scheduler_named(scheduler)
    analysis = analyse(source, cost, unit, compute)
    if ranks is None:
        return analysis
    return run_graph(analysis, ranks, Machine(machine), scheduler, seed)


def analyse(
    source: Any, cost: str | None, unit: str | float | None, compute: str | float = "measured"
) -> GraphAnalysis:
    seconds = None if unit is None else parse_time(unit if isinstance(unit, str) else f"{unit}s")
    if seconds == 0:
        raise InputError("the unit must be above zero")
    listing = list_tasks(source, cost, compute)
    tasks = TaskGraph(listing, seconds)
    value = None
    if hasattr(source, "__dask_graph__"):
        from dryrank.models.graphs.dask_graph import value_of

        value = value_of(source, listing.values)
    return GraphAnalysis(
        **vars(measure(tasks)),
        values=listing.values,
        value=value,
        _graph=tasks,
        _title=f"dryrank graph: {listing.origin}",
        _notes=listing.notes,
    )


def run_graph(
    analysis: GraphAnalysis,
    ranks: int,
    machine: Machine,
    scheduler: str | None,
    seed: int,
    observer: Observer | None = None,
) -> GraphRun:
    platform = machine.resolve(ranks, seed)
    ran = execute(analysis._graph, platform, scheduler, seed, observer)
    return GraphRun(
        **vars(analysis),
        **vars(ran.result),
        scheduler=ran.scheduler,
        schedule=ran.slots,
        lower_bound=ran.lower_bound,
        _machine_summary=platform.summary,
    )


def list_tasks(source: Any, cost: str | None, compute: str | float = "measured") -> Listing:
    if isinstance(source, str | os.PathLike):
        return read_tasks(source, cost)
    if hasattr(source, "__dask_graph__") or isinstance(source, Mapping):
        from dryrank.models.graphs.dask_graph import run_tasks

        if cost is not None:
            raise InputError("a Dask graph has no attributes: its costs are measured")
        tasks = source if isinstance(source, Mapping) else source.__dask_graph__()
        return run_tasks(tasks, compute_factor(compute))
    if not hasattr(source, "is_directed"):
        kind = type(source).__name__
        raise InputError(f"a task graph is a path, or a NetworkX or Dask graph, not a {kind}")
    nodes = [(name, data, "") for name, data in source.nodes(data=True)]
    edges = [(one, other, data, "") for one, other, data in source.edges(data=True)]
    return listing_of("the NetworkX graph", nodes, edges, source.is_directed(), cost)

"""What a task graph allows on any machine: work, span and concurrency."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import fsum

from dryrank.engine.garbage import no_garbage_collection
from dryrank.models.graphs.antichain import largest_antichain
from dryrank.models.graphs.task_graph import TaskGraph


@dataclass(kw_only=True, repr=False)
class Measures:
    """Times are in seconds, or in the graph's own unit if it has none."""

    tasks: int
    edges: int
    work: float
    span: float
    critical_path: list[Hashable]
    levels: list[list[Hashable]]  # the parallel form, each task as early as it can be
    max_concurrency: int
    traffic: float

    @property
    def height(self) -> int:
        return len(self.levels)

    @property
    def width(self) -> int:
        return max(map(len, self.levels))

    @property
    def average_concurrency(self) -> float | None:
        return self.work / self.span if self.span else None

    @property
    def granularity(self) -> float | None:
        """Work for each unit of traffic."""
        return self.work / self.traffic if self.traffic else None

    def __repr__(self) -> str:
        return f"<{self.tasks} tasks with work {self.work:.6g} and span {self.span:.6g}>"


@no_garbage_collection()
def measure(graph: TaskGraph) -> Measures:
    remaining = graph.bottom_levels()
    path = [max((t for t in graph.order if not graph.parents[t]), key=remaining.__getitem__)]
    while children := graph.children[path[-1]]:
        path.append(max(children, key=remaining.__getitem__))
    levels = parallel_form(graph)
    return Measures(
        tasks=len(graph.names),
        edges=sum(map(len, graph.parents)),
        work=fsum(graph.costs),
        span=fsum(graph.costs[task] for task in path),
        critical_path=[graph.names[task] for task in path],
        levels=[[graph.names[task] for task in level] for level in levels],
        max_concurrency=largest_antichain(graph),
        traffic=graph.traffic,
    )


def parallel_form(graph: TaskGraph) -> list[list[int]]:
    depth = [0] * len(graph.names)
    levels: list[list[int]] = []
    for task in graph.order:
        depth[task] = max([depth[parent] + 1 for parent in graph.parents[task]], default=0)
        if depth[task] == len(levels):
            levels.append([])
        levels[depth[task]].append(task)
    return levels

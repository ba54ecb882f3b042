"""What a scheduler expects of a machine: its ranks' speeds, and how long an edge takes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dryrank.engine.actors import Process
from dryrank.engine.engine import Engine
from dryrank.engine.messages import Message, Receive
from dryrank.machine.platform import Platform
from dryrank.models.graphs.task_graph import TaskGraph
from dryrank.models.graphs.transfers import CONTEXT, uses_the_network


class Line(NamedTuple):
    """The time of an edge, as a function of its traffic."""

    fixed: float
    slope: float

    def time(self, traffic: float) -> float:
        return self.fixed + self.slope * traffic


class Arrivals(NamedTuple):
    """When a task's inputs are all there. Only near the last of them can that be early."""

    anywhere: float
    node: int
    on_node: float
    rank: int
    on_rank: float


class Forecast:
    """Edges take one time inside a node and another between nodes, and never meet."""

    def __init__(self, graph: TaskGraph, platform: Platform) -> None:
        self.graph = graph
        self.node_of = node_of = platform.node_of
        self.speed_of: Sequence[float] = platform.speed_of or [1.0] * platform.ranks
        by_speed = sorted(range(platform.ranks), key=lambda rank: -self.speed_of[rank])
        self.ranks = by_speed[: len(graph.names)]  # more could have nothing to do
        self.near = self.far = Line(0.0, 1.0)
        if uses_the_network(graph):
            size = max(1, round(graph.traffic / max(1, sum(map(len, graph.parents)))))
            first, *others = self.ranks
            near = [rank for rank in others if node_of[rank] == node_of[first]]
            far = [rank for rank in others if node_of[rank] != node_of[first]]
            if others:
                self.near = _measured(platform, first, (near or far)[0], size)
                # A quarter of the way is the mean distance on a ring, and near it elsewhere.
                self.far = (
                    _measured(platform, first, far[len(far) // 4], size) if far else self.near
                )

    def priorities(self) -> list[float]:
        """Each task's longest way to the end, at mean speeds and with mean edge times."""
        count = len(self.ranks)
        neighbours = sum(n * (n - 1) for n in Counter(self.node_of[r] for r in self.ranks).values())
        near = neighbours / max(1, count * (count - 1))
        slowness = sum(1 / self.speed_of[rank] for rank in self.ranks) / count
        fixed, slope = (near * a + (1 - near) * b for a, b in zip(self.near, self.far, strict=True))
        return self.graph.bottom_levels(Line(fixed / slowness, slope / slowness).time)

    def arrivals(self, task: int, rank_of: Sequence[int], end_of: Sequence[float]) -> Arrivals:
        inputs = []
        for parent, traffic in self.graph.parents[task].items():
            end, far = end_of[parent], self.far.time(traffic)
            inputs.append(
                (end + far, end + min(self.near.time(traffic), far), end, rank_of[parent])
            )
        if not inputs:
            return Arrivals(0.0, -1, 0.0, -1, 0.0)
        node_of = self.node_of
        anywhere, _, _, rank = max(inputs)
        node = node_of[rank]
        inside = [(near if node_of[r] == node else far, end, r) for far, near, end, r in inputs]
        on_node, _, latest = max(inside)
        rank = latest if node_of[latest] == node else rank
        on_rank = max([end if r == rank else arrival for arrival, end, r in inside])
        return Arrivals(anywhere, node, on_node, rank, on_rank)


def _measured(platform: Platform, source: int, target: int, size: int) -> Line:
    """Time two lone messages on the engine, so that every kind of machine is covered."""
    times = []
    for nbytes in (0, size):
        with Engine(platform) as engine:
            processes = [engine.add(Process()) for _ in range(max(source, target) + 1)]
            times.append(_one_message(engine, processes[source], processes[target], nbytes))
    return Line(times[0], max(0.0, times[1] - times[0]) / size)


def _one_message(engine: Engine, source: Process, target: Process, size: int) -> float:
    receive = Receive(target, CONTEXT, source.rank, 0)

    def send() -> None:
        sender.send(Message(source, target, CONTEXT, source.rank, 0, size))

    def take() -> None:
        receiver.receive(receive)
        receiver.wait(receive)

    sender, receiver = engine.spawn(source, send), engine.spawn(target, take)
    engine.run()
    return receiver.clock

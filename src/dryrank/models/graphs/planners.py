"""Static schedulers. Each returns every task with its rank, in an order that can be followed."""

from heapq import heapify, heappop, heappush
from math import inf

import numpy as np

from dryrank.models.graphs.forecast import Forecast
from dryrank.models.graphs.task_graph import TaskGraph

Plan = list[tuple[int, int]]

MOST_GAPS = 1024  # that HEFT remembers between tasks; it forgets the shortest


def list_schedule(graph: TaskGraph, forecast: Forecast) -> Plan:
    """Whenever a rank is free, give it the ready task with the longest way still to go.

    The task takes the fastest free rank, or the one that holds its last input if that is better.
    """
    priority, speed_of = forecast.priorities(), forecast.speed_of
    unmet = [len(edges) for edges in graph.parents]
    rank_of, end_of = [0] * len(unmet), [0.0] * len(unmet)
    ready = [(-priority[task], task) for task, count in enumerate(unmet) if not count]
    heapify(ready)
    free = set(forecast.ranks)
    fastest = [(-speed_of[rank], rank) for rank in forecast.ranks]  # may list busy ranks too
    running: list[tuple[float, int]] = []
    plan: Plan = []
    now = 0.0
    while ready or running:
        while ready and free:
            task = heappop(ready)[1]
            while fastest[0][1] not in free:
                heappop(fastest)
            rank, inputs = fastest[0][1], forecast.arrivals(task, rank_of, end_of)
            arrival = inputs.on_node if forecast.node_of[rank] == inputs.node else inputs.anywhere
            end = max(now, arrival) + graph.costs[task] / speed_of[rank]
            if inputs.rank in free:
                at_home = max(now, inputs.on_rank) + graph.costs[task] / speed_of[inputs.rank]
                if at_home <= end:
                    rank, end = inputs.rank, at_home
            free.remove(rank)
            rank_of[task], end_of[task] = rank, end
            plan.append((task, rank))
            heappush(running, (end, task))
        now = running[0][0]
        while running and running[0][0] == now:
            task = heappop(running)[1]
            free.add(rank_of[task])
            heappush(fastest, (-speed_of[rank_of[task]], rank_of[task]))
            for child in graph.children[task]:
                unmet[child] -= 1
                if not unmet[child]:
                    heappush(ready, (-priority[child], child))
    return plan


def heft(graph: TaskGraph, forecast: Forecast) -> Plan:
    """Heterogeneous Earliest Finish Time (Topcuoglu, Hariri and Wu, 2002).

    In order of priority, put each task where it ends first, which may be between two others.
    """
    priority = forecast.priorities()
    # The sort is stable, so a parent that costs nothing still comes before its child.
    order = sorted(graph.order, key=lambda task: -priority[task])
    rank_of, start_of, end_of = [0] * len(order), [0.0] * len(order), [0.0] * len(order)
    gaps = _Gaps(forecast)
    for task in order:
        inputs = forecast.arrivals(task, rank_of, end_of)
        used = gaps.used
        starts = np.where(gaps.nodes[:used] == inputs.node, inputs.on_node, inputs.anywhere)
        starts[gaps.ranks[:used] == inputs.rank] = inputs.on_rank
        np.maximum(starts, gaps.opens[:used], out=starts)
        ends = starts + graph.costs[task] / gaps.speeds[:used]
        ends[ends > gaps.closes[:used]] = inf
        best = int(ends.argmin())
        rank_of[task] = gaps.ranks.item(best)
        start_of[task], end_of[task] = starts.item(best), ends.item(best)
        gaps.fill(best, start_of[task], end_of[task])
    order.sort(key=lambda task: (start_of[task], end_of[task]))
    return [(task, rank_of[task]) for task in order]


class _Gaps:
    """The ranks' idle times: first each rank's endless last one, then those between tasks."""

    def __init__(self, forecast: Forecast) -> None:
        self.endless = self.used = len(forecast.ranks)
        self.ranks = np.array(forecast.ranks + [0] * MOST_GAPS)
        self.nodes = np.asarray(forecast.node_of)[self.ranks]
        self.speeds = np.asarray(forecast.speed_of)[self.ranks]
        self.opens = np.zeros(len(self.ranks))
        self.closes = np.full(len(self.ranks), inf)

    def fill(self, gap: int, start: float, end: float) -> None:
        opens = self.opens.item(gap)
        self.opens[gap] = end
        if start == opens:
            return
        if self.used < len(self.ranks):
            slot = self.used
            self.used += 1
        else:
            lengths = self.closes[self.endless :] - self.opens[self.endless :]
            slot = self.endless + int(lengths.argmin())
            if lengths[slot - self.endless] >= start - opens:
                return
        for column in (self.ranks, self.nodes, self.speeds):
            column[slot] = column[gap]
        self.opens[slot], self.closes[slot] = opens, start

"""The LogGOPS rules, written out as plainly as possible, and random schedules to try them on."""

import heapq
import itertools
from collections import Counter

from dryrank.models.replay.goal import CALC, RECEIVE, SEND, STARTED, Goal

ARRIVAL = 3


def random_goal(rng, ranks, messages):
    """Each dependency points back in one order of all operations, so that none deadlocks."""
    goal, earlier = Goal(ranks), [[] for _ in range(ranks)]

    def add(kind, rank, size, peer=0, tag=0):
        before = list(earlier[rank])
        operation = goal.add(kind, rank, size, peer, tag, 0, 0)
        for other in rng.sample(before[-4:], min(len(before), rng.randrange(3))):
            goal.require(operation, other, rng.choice([0, 1, 1]))
        return operation

    for tag in range(messages):
        source, target = rng.sample(range(ranks), 2)
        size = rng.choice([1, 2, 11, 101])
        ends = add(SEND, source, size, target, tag), add(RECEIVE, target, size, source, tag)
        earlier[source].append(ends[0])
        earlier[target].append(ends[1])
        if rng.random() < 0.5:
            earlier[source].append(add(CALC, source, rng.randrange(0, 40, 2)))
    return goal


def finish_times(goal, L, o, g, G, O, S):  # noqa: E741
    cpu, sending, receiving = ([0] * goal.ranks for _ in range(3))
    dependencies = goal.milestones_and_dependents().T.tolist()
    needs = Counter(op for _, op in dependencies)
    free = [op for op in range(goal.operations) if not needs[op]]
    events, tickets, ends = [], itertools.count(), {}

    def reach(milestone):
        for op in (op for awaited, op in dependencies if awaited == milestone):
            needs[op] -= 1
            if not needs[op]:
                free.append(op)

    def free_at(kind, rank):
        return max(cpu[rank], {SEND: sending, ARRIVAL: receiving}.get(kind, cpu)[rank])

    while True:
        for op in sorted(free, key=lambda op: (goal.rank(op), goal.kind(op))):
            kind, rank = goal.kind(op), goal.rank(op)
            heapq.heappush(events, (free_at(kind, rank), next(tickets), kind, rank, op))
        free.clear()
        if not events:
            return cpu
        now, ticket, kind, rank, op = heapq.heappop(events)
        b = goal.size(op) - 1
        if kind != RECEIVE and free_at(kind, rank) > now:
            heapq.heappush(events, (free_at(kind, rank), ticket, kind, rank, op))
            continue
        reach(2 * op + STARTED if kind != ARRIVAL else None)
        if kind == CALC:
            cpu[rank] = now + goal.size(op)
            reach(2 * op + 1)
        elif kind == SEND:
            cpu[rank], sending[rank] = now + o + b * O, now + g + b * G
            heapq.heappush(events, (now + o + L, next(tickets), ARRIVAL, goal.peer(op), op))
            if goal.size(op) <= S:
                reach(2 * op + 1)
        else:
            if kind == ARRIVAL:
                cpu[rank], receiving[rank] = now + o + b * max(O, G), now + g + b * G
            pair = ends.setdefault(goal.tag(op), {})
            pair[kind] = op
            if len(pair) == 2:
                reach(2 * pair[ARRIVAL] + 1 if goal.size(op) > S else None)
                reach(2 * pair[RECEIVE] + 1)
                if goal.size(op) > S:
                    sender = goal.rank(pair[ARRIVAL])
                    cpu[sender], sending[sender] = max(cpu[sender], now), max(sending[sender], now)

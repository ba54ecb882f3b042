"""Run a recording: a task for each rank makes its calls again."""

from collections import defaultdict, deque
from functools import partial

from dryrank.collectives.selection import select
from dryrank.collectives.shape import Nodes, Part, Shape
from dryrank.engine.actors import Operation
from dryrank.engine.engine import Engine
from dryrank.engine.messages import Message, Receive
from dryrank.engine.result import Place
from dryrank.engine.schedule import Algorithm, Cursor
from dryrank.engine.task import Task
from dryrank.errors import InputError
from dryrank.models.replay.recording import Collective, Exchange, Recording, Send, Wait, Work

POINT_TO_POINT = 0
COLLECTIVE = 1

Requests = defaultdict[tuple[int, int, int], deque[Operation]]


class Performer:
    """Each task's `doing`, and each message's and receive's `label`, lead back to the trace."""

    def __init__(self, recording: Recording, engine: Engine) -> None:
        self.engine = engine
        self.recording = recording
        self.nodes = Nodes(engine.platform.node_of)
        self.calls: list[tuple[Collective, Place, Shape, Algorithm]] = []
        self.tasks = [
            engine.spawn(process, partial(self._perform, process.rank))
            for process in engine.processes
        ]

    def place_of(self, operation: Operation) -> Place:
        if isinstance(operation, Message | Receive) and operation.context == COLLECTIVE:
            return self.calls[operation.tag][1]
        return self.recording.actions[operation.owner.rank][operation.label][1]

    def _perform(self, rank: int) -> None:
        task = self.tasks[rank]
        requests: Requests = defaultdict(deque)
        calls = 0
        for index, (action, place) in enumerate(self.recording.actions[rank]):
            task.doing, task.label = place, index
            if isinstance(action, Work):
                if action.flops:
                    task.compute(action.flops / self.engine.platform.flops)
                else:
                    task.sleep(action.sleep)
                continue
            task.enter_call()
            if isinstance(action, Exchange):
                self._exchange(task, action, requests)
            elif isinstance(action, Wait):
                _wait(task, action, requests)
            else:
                self._collective(task, action, place, calls)
                calls += 1
            task.leave()
        _wait(task, Wait(), requests)

    def _exchange(self, task: Task, action: Exchange, requests: Requests) -> None:
        process, posted = task.owner, list[Operation]()
        for end in action.ends:
            operation: Message | Receive
            if isinstance(end, Send):
                target = self.engine.processes[end.target]
                operation = Message(
                    process, target, POINT_TO_POINT, process.rank, end.tag, end.size, end.mode
                )
                task.send(operation)
                key = process.rank, end.target, end.tag
            else:
                operation = Receive(process, POINT_TO_POINT, end.source, end.tag)
                task.receive(operation)
                key = end.source, process.rank, end.tag
            operation.label = task.label
            (posted if action.blocking else requests[key]).append(operation)
        task.wait_all(posted)

    def _collective(self, task: Task, call: Collective, place: Place, number: int) -> None:
        if number == len(self.calls):
            shape = Shape(
                self.recording.ranks,
                root=call.root,
                size=call.size,
                count=call.elements,
                sizes=call.sizes,
                nodes=self.nodes,
            )
            algorithm = select(call.operation, shape, self.engine.platform)
            self.calls.append((call, place, shape, algorithm))
        first, first_place, shape, algorithm = self.calls[number]
        if (call.operation, call.root, call.size) != (first.operation, first.root, first.size):
            raise InputError(
                f"{place.file}:{place.line}: this {call.operation} meets a different "
                f"{first.operation} at {first_place.file}:{first_place.line}; "
                "every collective in a trace must be called alike by all ranks"
            )
        rank = task.owner.rank
        shape.parts[rank] = Part(call.sends, call.receives)
        cursor = Cursor(task.network, algorithm, self.engine.processes, rank, COLLECTIVE, number)
        cursor.start(task)
        task.wait(cursor)


def _wait(task: Task, action: Wait, requests: Requests) -> None:
    if action.request is None:
        task.wait_all([operation for alike in requests.values() for operation in alike])
        requests.clear()
    # A request may be gone: here a test can succeed that failed when it was recorded.
    elif alike := requests.get(action.request):
        if not action.blocking:
            task.sync()
        if action.blocking or task.has_completed(alike[0]):
            task.wait(alike.popleft())

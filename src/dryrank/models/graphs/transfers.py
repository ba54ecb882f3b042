"""What an edge between two ranks becomes: a message on the machine, or a time that it states."""

from dryrank.engine.actors import Process
from dryrank.engine.engine import Engine
from dryrank.engine.messages import STANDARD, Message
from dryrank.engine.network import Network
from dryrank.engine.observer import Observer
from dryrank.machine.platform import Platform
from dryrank.models.graphs.task_graph import TaskGraph

CONTEXT = 0


def uses_the_network(graph: TaskGraph) -> bool:
    """A machine's microseconds would distort costs that have no unit, or times already stated."""
    return graph.in_bytes or (graph.in_seconds and not graph.traffic)


class Transfer(Message):
    delay = 0.0


class StatedDelays(Network):
    """Each transfer takes its own `delay`, whatever else is under way."""

    def latency(self, message: Message) -> float:
        assert isinstance(message, Transfer)
        return message.delay

    def move(self, message: Message) -> None:
        self.moved(message, self.queue.now + message.latency)


def engine_for(
    graph: TaskGraph, platform: Platform, seed: int = 0, observer: Observer | None = None
) -> Engine:
    """An engine with a process for each rank, and the network that suits the graph's edges."""
    if uses_the_network(graph):
        engine = Engine(platform, seed=seed, observer=observer)
    else:
        costless = Platform(
            ranks=platform.ranks,
            topology=platform.topology,
            node_of=platform.node_of,
            speed_of=platform.speed_of,
            description=platform.description,
        )
        engine = Engine(costless, seed=seed, observer=observer)
        engine.network = StatedDelays(costless, engine.queue, observer, None)
    for _ in range(platform.ranks):
        engine.add(Process())
    return engine


def load(transfer: Transfer, graph: TaskGraph, traffic: float) -> Transfer:
    """Make an empty transfer carry an edge's traffic."""
    if graph.in_bytes:
        transfer.size = round(traffic)
    else:
        transfer.delay = traffic
    return transfer


def empty(source: Process, target: Process, tag: int) -> Transfer:
    return Transfer(source, target, CONTEXT, source.rank, tag, 0, STANDARD)

"""Run plain functions as tasks on the engine, with no MPI layer above it."""

from array import array

from dryrank.engine.actors import Process
from dryrank.engine.engine import Engine
from dryrank.engine.messages import STANDARD, Message, Receive
from dryrank.engine.task import running
from dryrank.machine.platform import Platform
from dryrank.machine.topologies.base import Topology


class Line(Topology):
    def __init__(self, nodes):
        super().__init__("line", nodes, 2 * nodes, nodes)

    def route(self, source, target, out):
        if source <= target:
            channels = [2 * node for node in range(source, target)]
        else:
            channels = [2 * node - 1 for node in range(source, target, -1)]
        for hop, channel in enumerate(channels):
            out[hop] = channel
        return len(channels)


class Rank:
    def __init__(self, engine, rank):
        self.engine, self.rank, self.task = engine, rank, running.task

    def isend(self, to, size=0, tag=0, mode=STANDARD):
        target = self.engine.processes[to]
        message = Message(self.task.owner, target, 0, self.rank, tag, size, mode)
        self.task.send(message)
        return message

    def irecv(self, source, tag=0, kind=0):
        receive = Receive(self.task.owner, 0, source, tag, kind)
        self.task.receive(receive)
        return receive

    def send(self, *args, **options):
        self.task.wait(self.isend(*args, **options))

    def recv(self, *args, **options):
        receive = self.irecv(*args, **options)
        self.task.wait(receive)
        return receive.message


def line_of(ranks, **costs):
    return Platform(ranks=ranks, topology=Line(ranks), node_of=array("i", range(ranks)), **costs)


def simulate(program, platform, **options):
    """Run `program(Rank)` on every rank."""
    results = [None] * platform.ranks
    with Engine(platform, **options) as engine:
        for rank in range(platform.ranks):

            def body(rank=rank):
                results[rank] = program(Rank(engine, rank))

            engine.spawn(engine.add(Process()), body)
        engine.run()
        result = engine.result()
    result.results = results
    return result

# cython: nonecheck=True
"""Collectives on Python objects, which take the steps that mpi4py takes.

Moving objects is two collectives: the sizes of the pickles, and then the pickles. Reducing them
is a tree of such pairs of messages, with the operator applied by the rank that receives.
"""

from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import Any

from dryrank.collectives.shape import Shape
from dryrank.engine.schedule import Algorithm, Plan
from dryrank.mpi.calls import as_compute, call
from dryrank.mpi.collective.agreement import WORD, agree, barrier
from dryrank.mpi.collective.meeting import EVERY_WAY, FROM_ROOT, TO_ROOT, Call, Meeting, table_of
from dryrank.mpi.collective.neighbors import AmongNeighbors
from dryrank.mpi.comm.construction import merged
from dryrank.mpi.context import Endpoint
from dryrank.mpi.state import running
from dryrank.ranks.shared.surface.comm.locks import held
from dryrank.ranks.shared.surface.comm.messages import PointToPoint
from dryrank.ranks.shared.surface.guest import this_rank
from dryrank.ranks.shared.surface.handle import endpoint
from dryrank.ranks.shared.surface.op import SUM, Op
from dryrank.ranks.shared.surface.pickling import dumps, loads

Combiner = Callable[[Any, Any], Any]

NOBODY = -1


class ObjectExchange(Call):
    """Each rank returns a list with an object from each of its sources."""

    pickles: bytes | list[bytes]  # one for all the destinations, or one for each

    def same(self, obj: Any) -> list[Any]:
        """Send one object to all the destinations."""
        return self._exchange(dumps(obj) if self.destinations else b"")

    def each(self, objects: Iterable[Any] | None) -> list[Any]:
        """Send an object to each destination."""
        count = len(self.destinations)
        if self.flow == FROM_ROOT and not self.at_root:
            return self._exchange([])
        items = [None] * count if objects is None else as_compute(list, objects)
        if len(items) != count:
            raise ValueError(f"expecting {count} items, got {len(items)}")
        return self._exchange([dumps(item) for item in items])

    def plan(self, meeting: Meeting) -> None:
        table, between_groups = meeting.table, self.end.context.remote is not None
        if self.operation == "neighbor" or (between_groups and self.flow == EVERY_WAY):
            meeting.shape = Shape(table.size)
            meeting.algorithm = table.algorithm(self._vector_form(), meeting.shape)
        else:
            meeting.algorithm = table.kept_algorithm(self.operation, root=self.root_seat, size=WORD)

    def deposit(self, meeting: Meeting) -> None:
        meeting.deposits[self.seat] = self.pickles
        if meeting.shape is not None:
            sends, receives = [WORD] * len(self.destinations), [WORD] * len(self.sources)
            meeting.shape.parts[self.seat] = self.part(sends, receives, meeting.table.size)

    def _exchange(self, pickles: bytes | list[bytes]) -> list[Any]:
        self.pickles = pickles
        task = running()
        with held(self.end, self.name):
            task.wait(self.start(task))
            meeting = self.meeting
            if meeting is None:
                return []
            received = [self._pickle_from(meeting, index) for index in range(len(self.sources))]
            algorithm = self._second_algorithm(meeting, received)
            task.wait(self.follow(task, algorithm, meeting.table, self.seat))
            self.finish()
        return [loads(data) for data in received]

    def _pickle_from(self, meeting: Meeting, index: int) -> bytes:
        source = self.sources[index]
        pickles: bytes | list[bytes] = b"" if source < 0 else meeting.deposits[source]
        return pickles if isinstance(pickles, bytes) else pickles[self.slot(index)]

    def _second_algorithm(self, meeting: Meeting, received: list[bytes]) -> Algorithm:
        table, operation = meeting.table, self._vector_form()
        if operation == "bcast":
            size = len(meeting.deposits[self.root_seat])
            return table.kept_algorithm(operation, root=self.root_seat, size=size)
        receives = [len(data) for data in received]
        if meeting.shared is None:
            sizes = receives if operation == "allgatherv" else None
            shape = Shape(table.size, root=self.root_seat, sizes=sizes)
            meeting.shared = shape, table.algorithm(operation, shape)
        shape = meeting.shared[0]
        if shape.sizes is None:
            if isinstance(self.pickles, bytes):
                sends = [len(self.pickles)] * len(self.destinations)
            else:
                sends = [len(data) for data in self.pickles]
            shape.parts[self.seat] = self.part(sends, receives, table.size)
        algorithm: Algorithm = meeting.shared[1]
        return algorithm

    def _vector_form(self) -> str:
        if self.operation in ("bcast", "neighbor"):
            return self.operation
        if self.flow == EVERY_WAY and self.end.context.remote is not None:
            return "alltoallv"
        return self.operation + "v"


class Hop(Algorithm):
    """A size and then a pickle, to one rank, from one, or both."""

    def __init__(self, ranks: int, to: int, size: int, source: int) -> None:
        Algorithm.__init__(self, ranks)
        self.to = to
        self.size = size
        self.source = source

    def rounds(self, me: int) -> int:
        return 2

    def step(self, me: int, k: int, plan: Plan) -> None:
        if self.to != NOBODY:
            plan.send(self.to, self.size if k else WORD)
        if self.source != NOBODY:
            plan.receive(self.source)


class _Duplicated:
    """An end has one from its first reduction on."""


def _duplicate(end: Endpoint, name: str) -> None:
    """Take the time in which mpi4py makes its own communicators for reductions."""
    end.own(_Duplicated)
    agree(end, name, None, len)
    if end.context.remote is not None:
        agree(merged(end, end.context.size > end.context.peers.size, name), name, None, len)


class ObjectReduction(Call):
    """The pickles wait in the meeting's `shared`, under their sender's and receiver's seats."""

    def __init__(
        self, end: Endpoint, name: str, op: Combiner, flow: int = EVERY_WAY, root: int = 0
    ) -> None:
        super().__init__(end, name, flow, root)
        if end.owned(_Duplicated) is None:
            _duplicate(end, name)
        self.op = op
        self.operator = op._core if isinstance(op, Op) else None
        self.first_seat = self.seat - end.rank  # of this rank's own group
        self.operand: Any = None  # for observers, as the rank enters

    def plan(self, meeting: Meeting) -> None:
        meeting.shared = {}

    def reduce(self, obj: Any) -> Any:
        if self._enter_with(obj) is None:
            return None
        if self.destinations:
            obj = self._up_the_tree(obj)
        leader = self.sources[0] if self.at_root else self.first_seat
        if self.seat == leader and not self.at_root:
            self._hop(obj, self.root_seat, NOBODY)
        elif self.seat != leader and self.at_root:
            obj = self._hop(None, NOBODY, leader)
        return self._leave(obj if self.at_root else None)

    def allreduce(self, obj: Any) -> Any:
        task = running()
        meeting = self._enter_with(obj)
        assert meeting is not None
        obj = self._up_the_tree(obj)
        if self.end.rank == 0:
            if self.end.context.remote is not None:
                obj = self._hop(obj, self.sources[0], self.sources[0])
            meeting.deposits[self.seat] = dumps(obj)
        table = table_of(self.end.context)
        sizes = table.kept_algorithm("bcast", size=WORD)
        task.wait(self.follow(task, sizes, table, self.end.rank))
        data = meeting.deposits[self.first_seat]
        pickles = table.kept_algorithm("bcast", size=len(data))
        task.wait(self.follow(task, pickles, table, self.end.rank))
        return self._leave(loads(data))

    def scan(self, obj: Any, inclusive: bool) -> Any:
        """Recursive doubling: `run` covers this rank's growing block, and `found` its prefix."""
        rank, ranks = self.end.rank, self.end.context.size
        self.sources = range(rank + inclusive)
        self._enter_with(obj)
        run = loads(dumps(obj))
        found = [run] if inclusive else []
        for bit in range((ranks - 1).bit_length()):
            partner = rank ^ (1 << bit)
            if partner >= ranks:
                continue
            other = self._hop(run, partner, partner)
            if partner > rank:
                run = as_compute(self.op, run, other)
            else:
                run = as_compute(self.op, other, run)
                found = [as_compute(self.op, other, *found) if found else other]
        return self._leave(found[0] if found else None)

    def _enter_with(self, obj: Any) -> Meeting | None:
        self.operand = obj
        meeting = self.enter(running())
        self.operand = None
        return meeting

    def _up_the_tree(self, obj: Any) -> Any:
        """Reduce within this rank's group, to its rank 0. In mpi4py no rank leaves early."""
        rank, ranks = self.end.rank, self.end.context.size
        obj = loads(dumps(obj))  # the operator may change its arguments
        step = 1
        while step < ranks:
            if rank & step:
                self._hop(obj, self.seat - step, NOBODY)
            elif rank + step < ranks:
                obj = as_compute(self.op, obj, self._hop(None, NOBODY, self.seat + step))
            step *= 2
        return obj

    def _hop(self, obj: Any, to: int, source: int) -> Any:
        task, meeting, size = running(), self.meeting, 0
        assert meeting is not None
        if to != NOBODY:
            data = meeting.shared[self.seat, to] = dumps(obj)
            size = len(data)
        hop = Hop(meeting.table.size, to, size, source)
        task.wait(self.follow(task, hop, meeting.table, self.seat))
        return None if source == NOBODY else loads(meeting.shared.pop((source, self.seat)))

    def _leave(self, result: Any) -> Any:
        self.finish()
        return result


class NeighborObjects(AmongNeighbors, ObjectExchange):
    pass


class ObjectCollectives(PointToPoint):
    """The lower-case collectives of `Comm`, in a class of their own to be beside their steps."""

    @call
    def barrier(self) -> None:
        """Wait for all the other ranks."""
        barrier(endpoint(self), "Barrier")

    @call
    def bcast(self, obj: Any, root: int = 0) -> Any:
        """Return a copy of the root's object."""
        return _only(ObjectExchange(endpoint(self), "bcast", FROM_ROOT, root).same(obj))

    @call
    def gather(self, sendobj: Any, root: int = 0) -> list[Any] | None:
        """Return every rank's object at the root, and None elsewhere."""
        return _gather(endpoint(self), sendobj, root)

    @call
    def scatter(self, sendobj: Iterable[Any] | None, root: int = 0) -> Any:
        """Return this rank's item of the root's sequence."""
        return _only(ObjectExchange(endpoint(self), "scatter", FROM_ROOT, root).each(sendobj))

    @call
    def allgather(self, sendobj: Any) -> list[Any]:
        """Return every rank's object."""
        return ObjectExchange(endpoint(self), "allgather").same(sendobj)

    @call
    def alltoall(self, sendobj: Iterable[Any]) -> list[Any]:
        """Return this rank's item of every rank's sequence."""
        return ObjectExchange(endpoint(self), "alltoall").each(sendobj)

    @call
    def reduce(self, sendobj: Any, op: Combiner = SUM, root: int = 0) -> Any | None:
        """Return all the ranks' objects combined at the root, and None elsewhere."""
        if this_rank().options.fast_reduce:
            return ObjectReduction(endpoint(self), "reduce", op, TO_ROOT, root).reduce(sendobj)
        objects = _gather(endpoint(self), sendobj, root)
        return None if objects is None else _prefixes(objects, op)[-1]

    @call
    def allreduce(self, sendobj: Any, op: Combiner = SUM) -> Any:
        """Return all the ranks' objects combined."""
        if this_rank().options.fast_reduce:
            return ObjectReduction(endpoint(self), "allreduce", op).allreduce(sendobj)
        return _prefixes(ObjectCollectives.allgather(self, sendobj), op)[-1]


def scan(end: Endpoint, obj: Any, op: Combiner, inclusive: bool) -> Any:
    if this_rank().options.fast_reduce:
        return ObjectReduction(end, "scan" if inclusive else "exscan", op).scan(obj, inclusive)
    objects = _gather(end, obj, 0)
    if objects is not None:
        objects = _prefixes(objects, op)
        objects = objects if inclusive else [None, *objects[:-1]]
    return _only(ObjectExchange(end, "scatter", FROM_ROOT, 0).each(objects))


def _gather(end: Endpoint, obj: Any, root: int) -> list[Any] | None:
    return ObjectExchange(end, "gather", TO_ROOT, root).same(obj) or None


def _prefixes(objects: list[Any], op: Combiner) -> list[Any]:
    prefixes: list[Any] = as_compute(list, accumulate(objects, op))
    return prefixes


def _only(objects: list[Any]) -> Any:
    return objects[0] if objects else None

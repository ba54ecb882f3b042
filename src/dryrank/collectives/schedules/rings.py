"""Schedules that talk only to neighbours, on a ring or along one axis of a torus."""

from dryrank.collectives.schedules.base import Schedule
from dryrank.collectives.shape import Shape
from dryrank.engine.schedule import Plan


class Ring(Schedule):
    """Rings of `side` ranks that are `stride` apart; by default, one ring of all ranks."""

    def __init__(self, shape: Shape, stride: int = 1, side: int = 0) -> None:
        Schedule.__init__(self, shape)
        self.stride = stride
        self.side = side or shape.ranks

    def rounds(self, me: int) -> int:
        return self.side - 1

    def along(self, me: int, steps: int) -> int:
        """The rank so many steps further round my ring."""
        position = me // self.stride % self.side
        return me + ((position + steps) % self.side - position) * self.stride

    def bundle(self, rank: int) -> int:
        """The bytes that a rank stands for on this axis: the blocks of all the faster axes."""
        return self.span(rank - rank % self.stride, self.stride)


class RingAllgather(Ring):
    """Pass every block round the ring: (ts + m·tw)(p - 1)."""

    def step(self, me: int, k: int, plan: Plan) -> None:
        plan.receive(self.along(me, -1))
        plan.send(self.along(me, 1), self.bundle(self.along(me, -k)))


class RingReduceScatter(Ring):
    """Each block goes round the ring to its owner, gaining a term a hop: (ts + m·tw)(p - 1)."""

    def step(self, me: int, k: int, plan: Plan) -> None:
        plan.receive(self.along(me, -1))
        plan.send(self.along(me, 1), self.bundle(self.along(me, -k - 1)))
        plan.combine(self.bundle(self.along(me, -k - 2)))


class RingAlltoall(Ring):
    """Keep your share of a bundle and forward the rest: (ts + m·tw·p/2)(p - 1)."""

    def step(self, me: int, k: int, plan: Plan) -> None:
        share = self.size * (self.ranks // self.side)
        plan.receive(self.along(me, -1))
        plan.send(self.along(me, 1), share * (self.side - 1 - k))


class NeighborExchangeAllgather(Schedule):
    """Swap pairs of blocks with the left and right neighbour by turns: ts·p/2 + m·tw(p - 1).

    The number of ranks must be even.
    """

    def rounds(self, me: int) -> int:
        return self.ranks // 2

    def step(self, me: int, k: int, plan: Plan) -> None:
        direction = 1 if (me + k) % 2 == 0 else -1
        partner = (me + direction) % self.ranks
        pair = (me - me % 2 - direction * (k - k % 2)) % self.ranks
        plan.receive(partner)
        plan.send(partner, self.span(pair, 2) if k else self.span(me, 1))


class LinearScan(Schedule):
    """Add to the prefix from the left, and pass it to the right: (ts + m·tw)(p - 1)."""

    def rounds(self, me: int) -> int:
        return 2

    def step(self, me: int, k: int, plan: Plan) -> None:
        if k == 0 and me > 0:
            plan.receive(me - 1)
            plan.combine(self.size)
        elif k == 1 and me < self.ranks - 1:
            plan.send(me + 1, self.size)

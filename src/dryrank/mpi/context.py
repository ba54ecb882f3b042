# cython: nonecheck=True
"""A communicator from the inside: one shared context, and a small end for each member."""

from collections.abc import Sequence
from typing import Any, TypeVar

from dryrank.mpi import constants as c
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle
from dryrank.mpi.members import Members, members
from dryrank.mpi.state import Rank, current

T = TypeVar("T")

LARGEST_TAG = (1 << 29) - 1  # as in MPICH

# COMM_WORLD and COMM_SELF are one object for all ranks, so they hold these in place of an end.
WORLD = "MPI_COMM_WORLD"
SELF = "MPI_COMM_SELF"


class Context:
    """What all the members of a communicator share; an intercommunicator has one a side."""

    def __init__(self, identity: int, group: Members) -> None:
        self.id = identity  # even: point-to-point matches in `id`, collectives in `id + 1`
        self.group = group
        self.members: Sequence[int] = group.ids  # process numbers, by rank
        self.size: int = group.size
        self.remote: Context | None = None
        self.peers = group  # whom a source or destination names
        self.first = True  # whether this side comes first when both are listed
        self.meetings: dict[Any, Any] = {}  # collective calls that some member is still in
        self.nodes: Any = None  # the collectives' cache of where the members are


class Endpoint:
    """One member's end of a communicator."""

    def __init__(self, context: Context, rank: int, owner: Rank) -> None:
        self.context = context
        self.rank = rank
        self.owner: Rank | None = owner  # None once it is freed
        self.sequence = 0  # collective calls made so far
        self.topology: Any = None
        self._owned: dict[type, Any] | None = None

    def own(self, kind: type[T]) -> T:
        """Return this end's instance of a class, made on first use."""
        if self._owned is None:
            self._owned = {}
        if kind not in self._owned:
            self._owned[kind] = kind()
        instance: T = self._owned[kind]
        return instance

    def owned(self, kind: type[T]) -> T | None:
        """Like `own`, but None if it has not been made."""
        return None if self._owned is None else self._owned.get(kind)


def new_context(group: Members) -> Context:
    return Context(current().universe.new_context_id(), group)


def new_intercontext(first: Members, second: Members) -> Context:
    """Join two groups, and return the side of the first."""
    near = new_context(first)
    far = Context(near.id, second)
    near.remote, far.remote = far, near
    near.peers, far.peers = second, first
    far.first = False
    return near


def join(context: Context | None) -> Endpoint | None:
    """Make the running rank's end of a context, on whichever side it is; None on neither."""
    owner = current()
    for side in (context, context and context.remote):
        if side is not None and (rank := side.group.rank_of(owner.number)) != c.UNDEFINED:
            return Endpoint(side, rank, owner)
    return None


def alone() -> Endpoint:
    """Return the running rank's end of COMM_SELF."""
    rank = current()
    if rank.alone is None:
        rank.alone = Endpoint(new_context(members(range(rank.number, rank.number + 1))), 0, rank)
    end: Endpoint = rank.alone
    return end


def endpoint(comm: Handle) -> Endpoint:
    """Return the running rank's end of a communicator that it may use now."""
    rank = current()
    core = comm._core
    if core is WORLD or core is SELF:
        if not rank.active:
            rank.require_active()
        world: Endpoint = rank.world
        return world if core is WORLD else alone()
    if core is None:
        raise error(c.ERR_COMM, "the communicator is COMM_NULL")
    end: Endpoint = core
    if end.owner is None:
        raise error(c.ERR_COMM, "the communicator has been freed")
    if end.owner is not rank:
        raise error(
            c.ERR_COMM,
            "the communicator was made by another rank, and reached this one through state "
            "that dryrank cannot keep apart, such as a compiled extension's",
        )
    if not (rank.active or rank.sessions):
        rank.require_active()
    return end

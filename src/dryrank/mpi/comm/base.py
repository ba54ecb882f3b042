"""What a communicator knows without asking another rank."""

import os
from typing import Any, Self, TypeVar

from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.calls import call
from dryrank.mpi.context import LARGEST_TAG, SELF, WORLD, Endpoint, endpoint
from dryrank.mpi.errhandler import (
    inherit_errhandler,
)
from dryrank.mpi.errors import error, last_used_code
from dryrank.mpi.facets import HasAttributes, HasErrhandler
from dryrank.mpi.group import Group
from dryrank.mpi.handle import Handle, expect, wrap
from dryrank.mpi.info import Info, hints
from dryrank.mpi.state import abort, current, running

__all__ = ["CommBase", "adopt", "name_of", "wrap"]

C = TypeVar("C", bound=Handle)


class Hints(dict[str, str]):
    """The info that is set on one end of a communicator."""


def _ours(cls: type) -> bool:
    return cls.__module__ == "mpi4py.MPI"


def _universe_size() -> int | None:
    """As with MPICH's launcher, it is unset unless the environment gives it."""
    text = os.environ.get("MPIEXEC_UNIVERSE_SIZE", "")
    return int(text) if text.isdecimal() else None


def name_of(end: Endpoint) -> str:
    """What a report calls a communicator."""
    if end.owner is not None and end is end.owner.world:
        return "COMM_WORLD"
    if end.owner is not None and end is end.owner.alone:
        return "COMM_SELF"
    kind = "a communicator" if end.context.remote is None else "an intercommunicator"
    return f"{kind} of {end.context.size}"


def adopt(parent: Handle | None, cls: type[C], end: Endpoint | None) -> C:
    """Give the user a new communicator, which is null if there is no end."""
    comm, rank = wrap(cls, end), current()
    if end is not None:
        if parent is not None:
            inherit_errhandler(parent, comm)
        if rank.universe.observer is not None:
            rank.universe.observer.communicator_created(running(), end)
    return comm


class CommBase(HasErrhandler, HasAttributes):
    """The part of `Comm` that all of its mixins build on."""

    _kind = "Comm"

    def __new__(cls, comm: "CommBase | None" = None) -> Self:
        self = super().__new__(cls)
        if comm is not None and expect(comm, CommBase)._core is not None:
            self._core = comm._core
            if not cls._accepts(endpoint(comm)):
                raise TypeError(f"this communicator cannot be made into {cls.__name__}")
        return self

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return True

    @classmethod
    def _wrap(cls, core: Any) -> Any:
        """Make a handle of the most special of MPI's classes that suits the communicator."""
        chosen: Any = next(
            base for base in cls.__mro__ if base.__qualname__ == "Comm" and _ours(base)
        )
        if core is None:
            return wrap(chosen, None)
        end = endpoint(wrap(chosen, core))
        while suited := [
            sub for sub in chosen.__subclasses__() if _ours(sub) and sub._accepts(end)
        ]:
            chosen = suited[0]
        return wrap(chosen, core)

    def Get_size(self) -> int:
        """Return the number of ranks, on this side if it is an intercommunicator."""
        return endpoint(self).context.size

    def Get_rank(self) -> int:
        """Return the caller's rank."""
        return endpoint(self).rank

    def Get_group(self) -> Group:
        """Return the ranks as a group."""
        return wrap(Group, endpoint(self).context.group)

    def Is_inter(self) -> bool:
        """Tell whether it joins two groups."""
        return endpoint(self).context.remote is not None

    def Is_intra(self) -> bool:
        """Tell whether it has just one group."""
        return not self.Is_inter()

    def Get_topology(self) -> int:
        """Return CART, GRAPH, DIST_GRAPH or UNDEFINED."""
        topology = endpoint(self).topology
        return c.UNDEFINED if topology is None else int(topology.kind)

    def Compare(self, comm: "CommBase") -> int:
        """Return IDENT, CONGRUENT, SIMILAR or UNEQUAL."""
        mine, other = endpoint(self).context, endpoint(expect(comm, CommBase)).context
        if mine is other:
            return c.IDENT
        sides = [(mine.group, other.group), (mine.peers, other.peers)]
        likeness = max(wrap(Group, a).Compare(wrap(Group, b)) for a, b in sides)
        return c.CONGRUENT if likeness == c.IDENT else likeness

    def Set_info(self, info: Info) -> None:
        """Add hints; the simulation keeps them and ignores them."""
        endpoint(self).own(Hints).update(hints(expect(info, Info)))

    def Get_info(self) -> Info:
        """Return the hints that have been set."""
        return Info.Create(endpoint(self).own(Hints))

    def Get_name(self) -> str:
        """Return the name that this rank gave it."""
        if not self:
            return "MPI_COMM_NULL"
        return attributes.get_name(self, self._core if self._core in (WORLD, SELF) else "")

    def Get_attr(self, keyval: int) -> Any:
        """Return the value cached under a key, or None."""
        endpoint(self)
        if keyval == c.LASTUSEDCODE:
            return last_used_code()
        if keyval == c.UNIVERSE_SIZE:
            return _universe_size()
        rank = current()
        predefined = {
            c.TAG_UB: LARGEST_TAG,
            c.IO: c.ANY_SOURCE,
            c.WTIME_IS_GLOBAL: 1,
            c.APPNUM: rank.job.application(rank.number),
        }
        return predefined[keyval] if keyval in predefined else super().Get_attr(keyval)

    @call
    def Free(self) -> None:
        """Give up this rank's end; what is under way still completes."""
        end = endpoint(self)
        if end is not self._core:
            raise error(c.ERR_COMM, f"{self._core} is predefined, and cannot be freed")
        attributes.forget(self)
        if (observer := current().universe.observer) is not None:
            observer.communicator_freed(running(), end)
        end.owner = None
        self._core = None

    def Abort(self, errorcode: int = 0) -> Any:
        """End the whole run with an exit status."""
        abort(errorcode, f"Abort({errorcode}) was called")

    size = property(Get_size)
    rank = property(Get_rank)
    group = property(Get_group)
    info = property(Get_info, Set_info)
    name = property(Get_name, HasAttributes.Set_name)
    is_inter = property(Is_inter)
    is_intra = property(Is_intra)
    topology = property(Get_topology)
    is_topo = property(lambda self: self.Get_topology() != c.UNDEFINED)

"""`Comm`, `Intracomm` and `Intercomm`: the mixins joined, and the methods that make new ones."""

from collections.abc import Sequence
from typing import Any, Self, TypeVar

from dryrank.mpi import constants as c
from dryrank.mpi.attributes import copy_attrs
from dryrank.mpi.calls import call
from dryrank.mpi.collective.agreement import barrier
from dryrank.mpi.collective.mixins import CommCollectives, IntraCollectives
from dryrank.mpi.comm import construction, ports, spawning
from dryrank.mpi.comm.base import CommBase, adopt
from dryrank.mpi.comm.resilience import Resilience
from dryrank.mpi.context import SELF, WORLD, Endpoint, endpoint, join
from dryrank.mpi.errhandler import Errhandler
from dryrank.mpi.errors import error
from dryrank.mpi.group import Group
from dryrank.mpi.handle import define, expect, wrap
from dryrank.mpi.info import INFO_NULL, Info, hints
from dryrank.mpi.members import Members
from dryrank.mpi.p2p.attached import Attaching, Attachment
from dryrank.mpi.p2p.buffers import BufferMessages
from dryrank.mpi.p2p.objects import ObjectMessages
from dryrank.mpi.p2p.persistent import PersistentMessages
from dryrank.mpi.p2p.probes import Probes
from dryrank.mpi.requests import Request, request_for
from dryrank.mpi.state import current

__all__ = ["Comm", "Intercomm", "Intracomm"]

C = TypeVar("C", bound=CommBase)


class Comm(
    BufferMessages,
    ObjectMessages,
    Probes,
    PersistentMessages,
    CommCollectives,
    Resilience,
    Attaching,
):
    """A group of ranks, with a space of messages that is theirs alone."""

    @call
    def Clone(self) -> Self:
        """Make a communicator with the same ranks, topology and attributes."""
        return Comm.Dup(self)

    @call
    def Dup(self, info: Info | None = None) -> Self:
        """Make a communicator with the same ranks, topology and attributes."""
        return self._copy(construction.duplicate(endpoint(self)), info)

    @call
    def Dup_with_info(self, info: Info) -> Self:
        """Like `Dup`, with hints."""
        return Comm.Dup(self, expect(info, Info))

    @call
    def Idup(self, info: Info | None = None) -> tuple[Self, Request]:
        """Begin a `Dup`; the communicator may be used once the request has completed."""
        end, operation, conclude = construction.start_duplicate(endpoint(self), "Idup")
        return self._copy(end, info), request_for(operation, lambda _: conclude())

    @call
    def Idup_with_info(self, info: Info) -> tuple[Self, Request]:
        """Like `Idup`, with hints."""
        return Comm.Idup(self, expect(info, Info))

    @call
    def Create(self, group: Group) -> "Comm":
        """Make a communicator of a group of these ranks; the others get COMM_NULL."""
        return self._derived(construction.create(endpoint(self), _members(group)))

    @call
    def Split(self, color: int = 0, key: int = 0) -> "Comm":
        """Make a communicator for each color, with its ranks in order of key."""
        return self._derived(construction.split(endpoint(self), _integer(color), _integer(key)))

    @call
    def Split_type(self, split_type: int, key: int = 0, info: Info = INFO_NULL) -> "Comm":
        """Make a communicator for each node of the simulated machine."""
        resource = hints(info).get("mpi_hw_resource_type", "")
        end = construction.split_by_type(endpoint(self), split_type, _integer(key), resource)
        if end is not None and split_type == c.COMM_TYPE_HW_UNGUIDED and info:
            info.Set("mpi_hw_resource_type", "node")
        return self._derived(end)

    @call
    def Shrink(self) -> "Comm":
        """Make a communicator of the ranks that have not failed, which is all of them."""
        return self._derived(construction.duplicate(endpoint(self), "Shrink"))

    @call
    def Ishrink(self) -> tuple["Comm", Request]:
        """Begin a `Shrink`."""
        end, operation, conclude = construction.start_duplicate(endpoint(self), "Ishrink")
        return self._derived(end), request_for(operation, lambda _: conclude())

    @classmethod
    def Get_parent(cls) -> "Intercomm":
        """Return the way to the ranks that spawned this one, or a null communicator."""
        return current().own(_Parent).comm

    @call
    def Disconnect(self) -> None:
        """Wait for all the ranks, and free the communicator."""
        end = endpoint(self)
        if end is self._core:
            barrier(end, "Disconnect")
        CommBase.Free(self)

    @classmethod
    @call
    def Join(cls, fd: int) -> "Intercomm":
        """Make an intercommunicator with the rank at the other end of a socket."""
        return adopt(None, Intercomm, ports.join_by_socket(fd))

    def _attachment(self) -> Attachment:
        return endpoint(self).own(Attachment)

    def _copy(self, end: Endpoint, info: Info | None) -> Self:
        copy = adopt(self, type(self), end)
        copy_attrs(self, copy)
        if info is not None:
            CommBase.Set_info(copy, info)
        return copy

    def _derived(self, end: Endpoint | None) -> "Comm":
        kind = next(cls for cls in (Intracomm, Intercomm, Comm) if isinstance(self, cls))
        return adopt(self, kind, end)


class Intracomm(Comm, IntraCollectives):
    """A communicator within one group."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return end.context.remote is None

    @call
    def Create_group(self, group: Group, tag: int = 0) -> "Intracomm":
        """Like `Create`, but only the group's own ranks need call it."""
        label = (endpoint(self).context.id, tag)
        return adopt(self, Intracomm, construction.assemble("Create_group", label, _members(group)))

    @classmethod
    @call
    def Create_from_group(
        cls,
        group: Group,
        stringtag: str = "org.mpi4py",
        info: Info = INFO_NULL,
        errhandler: Errhandler | None = None,
    ) -> "Intracomm":
        """Make a communicator of a group, with no other to start from."""
        end = construction.assemble("Create_from_group", stringtag, _members(group))
        return _configured(adopt(None, Intracomm, end), info, errhandler)

    @call
    def Create_intercomm(
        self, local_leader: int, peer_comm: "Intracomm", remote_leader: int, tag: int = 0
    ) -> "Intercomm":
        """Join these ranks to another group, whose leader is reached through `peer_comm`."""
        end = construction.bridge(endpoint(self), local_leader, peer_comm, remote_leader, tag)
        return adopt(self, Intercomm, end)

    @call
    def Spawn(
        self,
        command: Any,
        args: Sequence[str] | None = None,
        maxprocs: int = 1,
        info: Info = INFO_NULL,
        root: int = 0,
        errcodes: list[int] | None = None,
    ) -> "Intercomm":
        """Start new ranks that run a Python program."""
        end, counts = spawning.spawn(
            endpoint(self), "Spawn", root, [command], [args], [maxprocs], [info]
        )
        if errcodes is not None:
            errcodes[:] = [c.SUCCESS] * counts[0]
        return adopt(self, Intercomm, end)

    @call
    def Spawn_multiple(
        self,
        command: Sequence[Any],
        args: Sequence[Sequence[str]] | None = None,
        maxprocs: Sequence[int] | None = None,
        info: Sequence[Info] | Info = INFO_NULL,
        root: int = 0,
        errcodes: list[list[int]] | None = None,
    ) -> "Intercomm":
        """Start new ranks that run several Python programs, and share one COMM_WORLD."""
        end, counts = spawning.spawn(
            endpoint(self), "Spawn_multiple", root, command, args, maxprocs, info
        )
        if errcodes is not None:
            errcodes[:] = [[c.SUCCESS] * count for count in counts]
        return adopt(self, Intercomm, end)

    @call
    def Accept(self, port_name: str, info: Info = INFO_NULL, root: int = 0) -> "Intercomm":
        """Wait for a group to connect to a port."""
        return adopt(self, Intercomm, ports.link(endpoint(self), "Accept", port_name, root))

    @call
    def Connect(self, port_name: str, info: Info = INFO_NULL, root: int = 0) -> "Intercomm":
        """Connect to the group that accepts on a port."""
        return adopt(self, Intercomm, ports.link(endpoint(self), "Connect", port_name, root))


class Intercomm(Comm):
    """A communicator between two groups."""

    @classmethod
    def _accepts(cls, end: Endpoint) -> bool:
        return end.context.remote is not None

    @classmethod
    @call
    def Create_from_groups(
        cls,
        local_group: Group,
        local_leader: int,
        remote_group: Group,
        remote_leader: int,
        stringtag: str = "org.mpi4py",
        info: Info = INFO_NULL,
        errhandler: Errhandler | None = None,
    ) -> "Intercomm":
        """Join two groups, with no communicator to start from."""
        local, remote = _members(local_group), _members(remote_group)
        end = None
        if local.size and remote.size:
            if not (0 <= local_leader < local.size and 0 <= remote_leader < remote.size):
                raise error(c.ERR_RANK, "each leader must be a rank of its group")
            end = construction.assemble("Create_from_groups", stringtag, local, remote)
        return _configured(adopt(None, Intercomm, end), info, errhandler)

    def Get_remote_group(self) -> Group:
        """Return the other side's ranks as a group."""
        return wrap(Group, endpoint(self).context.peers)

    def Get_remote_size(self) -> int:
        """Return the number of ranks on the other side."""
        return endpoint(self).context.peers.size

    @call
    def Merge(self, high: bool = False) -> Intracomm:
        """Make one group of the two; the side that passes `high` comes second."""
        return adopt(self, Intracomm, construction.merge(endpoint(self), bool(high)))

    remote_group = property(Get_remote_group)
    remote_size = property(Get_remote_size)


class _Parent:
    def __init__(self) -> None:
        self.comm = wrap(Intercomm, join(current().job.parent))
        if self.comm:
            self.comm.Set_name("MPI_COMM_PARENT")


def _members(group: Group) -> Members:
    found: Members = expect(group, Group)._live()
    return found


def _integer(value: Any) -> int:
    """Like mpi4py's C arguments, take any number and cut off its fraction."""
    if isinstance(value, str | bytes):
        raise TypeError(f"an integer is required, not {type(value).__name__}")
    return int(value)


def _configured(comm: C, info: Info, errhandler: Errhandler | None) -> C:
    if comm:
        comm.Set_info(info)
        if errhandler is not None:
            comm.Set_errhandler(errhandler)
    return comm


define(Comm, "COMM_NULL", None)
define(Intracomm, "COMM_WORLD", WORLD, 0x44000000)
define(Intracomm, "COMM_SELF", SELF, 0x44000001)

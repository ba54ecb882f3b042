"""`MPI.Win`: making windows and freeing them."""

from collections.abc import Callable
from operator import index
from typing import Any, Self

from dryrank import wording
from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.exporter import exports_buffer
from dryrank.mpi.buffers.memory import BOTTOM, raw
from dryrank.mpi.buffers.public import buffer, expose
from dryrank.mpi.calls import call
from dryrank.mpi.collective.agreement import WORD, agree
from dryrank.mpi.collective.meeting import table_of
from dryrank.mpi.comm.classes import Intracomm
from dryrank.mpi.context import Endpoint, endpoint, new_context
from dryrank.mpi.errors import error
from dryrank.mpi.handle import CONSTANTS, define, expect, wrap
from dryrank.mpi.info import INFO_NULL, Info, hints
from dryrank.mpi.onesided.epochs import Epochs
from dryrank.mpi.onesided.port import Port
from dryrank.mpi.onesided.transfers import Transfers
from dryrank.mpi.onesided.window import (
    NO_MEMORY,
    Attachments,
    Exposure,
    Window,
    allocate,
    allocate_adjacent,
)
from dryrank.mpi.state import current, running, universe

__all__ = ["Win"]

COMM_SELF: Intracomm = CONSTANTS["COMM_SELF"]

CONSTRUCTORS = {
    c.WIN_FLAVOR_CREATE: "Win.Create",
    c.WIN_FLAVOR_ALLOCATE: "Win.Allocate",
    c.WIN_FLAVOR_SHARED: "Win.Allocate_shared",
    c.WIN_FLAVOR_DYNAMIC: "Win.Create_dynamic",
}
DEFAULT_HINTS = {
    "no_locks": "false",
    "accumulate_ordering": "rar,raw,war,waw",
    "accumulate_ops": "same_op_no_op",
    "alloc_shared_noncontig": "false",
    "same_size": "false",
    "same_disp_unit": "false",
}


@exports_buffer
class Win(Transfers, Epochs):
    """Memory that the ranks of a communicator let each other read and write."""

    @classmethod
    @call
    def Create(
        cls, memory: Any, disp_unit: int = 1, info: Info = INFO_NULL, comm: Intracomm = COMM_SELF
    ) -> Self:
        """Make a window of memory that each rank has already."""
        view = NO_MEMORY if memory is None or memory is BOTTOM else raw(memory, True)
        return cls._open(comm, info, c.WIN_FLAVOR_CREATE, Exposure(view, _unit(disp_unit)))

    @classmethod
    @call
    def Allocate(
        cls, size: int, disp_unit: int = 1, info: Info = INFO_NULL, comm: Intracomm = COMM_SELF
    ) -> Self:
        """Make a window of new memory."""
        exposure = Exposure(allocate(_size(size)), _unit(disp_unit))
        return cls._open(comm, info, c.WIN_FLAVOR_ALLOCATE, exposure)

    @classmethod
    @call
    def Allocate_shared(
        cls, size: int, disp_unit: int = 1, info: Info = INFO_NULL, comm: Intracomm = COMM_SELF
    ) -> Self:
        """Make a window of new memory that the ranks of one node all address directly."""
        part = _size(size), _unit(disp_unit)
        nodes = len(table_of(endpoint(expect(comm, Intracomm)).context).nodes.members)
        if nodes > 1:
            detail = (
                f"the ranks are on {wording.count(nodes, 'node')}, which share no memory: "
                "pass a communicator from Split_type(MPI.COMM_TYPE_SHARED)"
            )
            raise error(c.ERR_RMA_SHARED, detail)
        win = cls._open(comm, info, c.WIN_FLAVOR_SHARED, part, allocate_adjacent)
        win._port().share_memory()
        return win

    @classmethod
    @call
    def Create_dynamic(cls, info: Info = INFO_NULL, comm: Intracomm = COMM_SELF) -> Self:
        """Make a window that has no memory until some is attached."""
        return cls._open(comm, info, c.WIN_FLAVOR_DYNAMIC, Attachments())

    @call
    def Shared_query(self, rank: int) -> tuple[buffer, int]:
        """Return a rank's memory and displacement unit; no memory if it is out of reach."""
        port, rank = self._port(), index(rank)
        window = port.window
        if window.flavor == c.WIN_FLAVOR_DYNAMIC:
            raise error(c.ERR_RMA_FLAVOR, "a dynamic window's memory cannot be shared")
        if rank == c.PROC_NULL:
            rank = next((r for r in port.everyone if len(window.exposures[r].memory)), 0)
        port.require_rank(rank)
        exposure = window.exposures[rank]
        if rank != port.rank:
            if (
                window.flavor == c.WIN_FLAVOR_CREATE
                or window.processes[rank].node != port.process.node
            ):
                return expose(NO_MEMORY, self), exposure.unit
            port.share_memory()
        return expose(exposure.memory[:], self), exposure.unit

    @call
    def Attach(self, memory: Any) -> None:
        """Add memory to a dynamic window."""
        view = raw(memory, True)
        self._attachments().attach(view)
        if (observer := universe().observer) is not None:
            observer.memory_attached(running(), self._port(), view)

    @call
    def Detach(self, memory: Any) -> None:
        """Take memory out of a dynamic window."""
        region = self._attachments().detach(raw(memory, True))
        if region is not None and (observer := universe().observer) is not None:
            observer.memory_detached(running(), self._port(), region)

    @call
    def Free(self) -> None:
        """Wait for all the ranks to finish with the window, and free it."""
        port = self._port()
        attributes.forget(self)
        port.free()
        self._release()

    @classmethod
    def _open(
        cls,
        comm: Intracomm,
        info: Info,
        flavor: int,
        part: object,
        expose_all: Callable[[list[Any]], list[Exposure]] = list,
    ) -> Self:
        parent, chosen = endpoint(expect(comm, Intracomm)), hints(expect(info, Info))

        def decide(parts: list[Any]) -> Window:
            return Window(new_context(parent.context.group), flavor, expose_all(parts))

        # The ranks tell each other where their memory is.
        window = agree(parent, CONSTRUCTORS[flavor], part, decide, WORD)
        end = Endpoint(window.context, parent.rank, current())
        win = wrap(cls, Port(window, end, DEFAULT_HINTS | chosen))
        if (observer := universe().observer) is not None:
            observer.window_created(running(), win._port())
        return win

    def _attachments(self) -> Attachments:
        exposure = self._port().exposure
        if not isinstance(exposure, Attachments):
            raise error(c.ERR_RMA_FLAVOR, "only a window from Create_dynamic has attachments")
        return exposure


def _size(size: int) -> int:
    if index(size) < 0:
        raise error(c.ERR_SIZE, f"a window cannot have {size} bytes")
    return index(size)


def _unit(unit: int) -> int:
    if index(unit) < 1:
        raise error(c.ERR_DISP, f"disp_unit must be at least 1, not {unit}")
    return index(unit)


define(Win, "WIN_NULL", None)

"""The private functions of `mpi4py.MPI` that its pure-Python parts, and other libraries, call."""

from typing import Any

from dryrank.mpi.calls import call
from dryrank.mpi.comm import construction
from dryrank.mpi.comm.classes import Intercomm, Intracomm
from dryrank.mpi.context import LARGEST_TAG, Endpoint, endpoint
from dryrank.mpi.handle import Handle, expect, wrap
from dryrank.mpi.status import Status

__all__ = [
    "_addressof",
    "_commctx_inter",
    "_commctx_intra",
    "_handleof",
    "_sizeof",
]


class Shadow:
    """A hidden duplicate of a communicator, for a library's own messages."""

    def __init__(self) -> None:
        self.twin: Endpoint | None = None
        self.local: Endpoint | None = None
        self.uses = 0


def _shadow(end: Endpoint) -> tuple[Shadow, int]:
    """Return the shadow, and a tag that has not been used on it lately."""
    shadow = end.own(Shadow)
    shadow.twin = shadow.twin or construction.duplicate(end)
    shadow.uses += 1
    return shadow, (shadow.uses - 1) % LARGEST_TAG


@call
def _commctx_intra(comm: Intracomm) -> tuple[Intracomm, int]:
    shadow, tag = _shadow(endpoint(expect(comm, Intracomm)))
    return wrap(Intracomm, shadow.twin), tag


@call
def _commctx_inter(comm: Intercomm) -> tuple[Intercomm, int, Intracomm, bool]:
    end = endpoint(expect(comm, Intercomm))
    context = end.context
    shadow, tag = _shadow(end)
    shadow.local = shadow.local or construction.assemble("Create", context.id, context.group)
    is_low = (context.size, not context.first) < (context.peers.size, context.first)
    return wrap(Intercomm, shadow.twin), tag, wrap(Intracomm, shadow.local), is_low


def _sizeof(arg: Any) -> int:
    """The size of the C object in MPICH."""
    cls = arg if isinstance(arg, type) else type(arg)
    if issubclass(cls, Status):
        return Status().tomemory().nbytes
    if not issubclass(cls, Handle):
        raise TypeError("expected an MPI class or object")
    return 8 if cls._kind == "File" else 4


def _addressof(arg: Any) -> int:
    """A number that is the object's alone; there is no C handle at that address."""
    return id(arg if isinstance(arg, Status) else expect(arg, Handle))


def _handleof(arg: Any) -> int:
    return id(arg) if isinstance(arg, Status) else expect(arg, Handle).handle

"""Calls that are wrong on their own, and that an MPI library lets through."""

from array import array
from typing import Any

from dryrank.engine.actors import Actor
from dryrank.engine.mailbox import mailbox_of
from dryrank.engine.messages import Message, Receive
from dryrank.engine.result import Finding
from dryrank.engine.task import Task
from dryrank.faults.inspector import Inspector, Ledger
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.collective.meeting import Call
from dryrank.mpi.onesided.access import Access
from dryrank.mpi.onesided.observer import Synchronisation
from dryrank.mpi.onesided.port import Port
from dryrank.mpi.p2p.transfer import Receiving, Sending
from dryrank.runtime.places import user_line

RAW_TYPES = ("BYTE", "PACKED", "CHAR", "UNSIGNED_CHAR")  # these may describe any memory
RAW_ARRAYS = ("i1", "u1", "f2")  # and these may hold anything, or have no MPI type of their own


class Arguments(Inspector):
    def __init__(self) -> None:
        self.ledger = Ledger()
        self.sound: set[tuple[object, object]] = set()  # pairs of an array's type and a datatype
        self.first_halves: dict[Actor, Buffer | None] = {}  # of the Sendrecv calls under way

    def findings(self) -> list[Finding]:
        return self.ledger.findings()

    def sending(self, actor: Any, message: Message) -> None:
        if isinstance(message, Sending):
            self._check_transfer(actor, message)
            if actor.doing in ("Rsend", "Irsend"):
                self._check_ready(actor, message)

    def receiving(self, actor: Any, receive: Receive) -> None:
        if isinstance(receive, Receiving):
            self._check_transfer(actor, receive)

    def collective_entered(self, task: Task, call: Call) -> None:
        for buffer in (*call.reads()[:1], *call.writes()[:1]):
            self._check_array(task, buffer)

    def access_issued(self, task: Task, access: Access) -> None:
        for buffer in (access.origin, access.result):
            if buffer is not None:
                self._check_array(task, buffer)

    def synchronising(self, task: Task, port: Port, what: Synchronisation) -> None:
        if what.name == "Fence" and what.assertion & c.MODE_NOPRECEDE and port.accessed_since_fence:
            self._report(
                task,
                "a Fence with MODE_NOPRECEDE follows accesses that it has to complete",
                "The assertion says that there are none, so MPI need not wait for them.",
                "leave MODE_NOPRECEDE out of the Fence that ends an epoch",
                "rma-epoch",
            )

    def _check_transfer(self, task: Task, transfer: Sending | Receiving) -> None:
        buffer = transfer.buffer
        if buffer is None:
            return
        self._check_array(task, buffer)
        if task.doing != "Sendrecv":
            return
        other = self.first_halves.pop(task, None)
        if other is None:
            self.first_halves[task] = buffer
        elif _overlap(buffer, other):
            self._report(
                task,
                "Sendrecv's send and receive buffers overlap",
                "The message that comes in may overwrite what has not been sent yet.",
                "use comm.Sendrecv_replace, or receive into another array",
            )

    def waited(self, actor: Actor, operations: Any, last: Any, start: float) -> None:
        self.first_halves.pop(actor, None)  # the other half may have been PROC_NULL

    def _check_array(self, task: Task, buffer: Buffer) -> None:
        held, unit = _element_type(buffer.obj), buffer.typemap.unit
        if (held, unit) in self.sound or not buffer.nbytes:
            return
        basic = None if unit is None else unit.basic
        layout = f"{held.kind}{held.itemsize}" if hasattr(held, "kind") else "V"
        if (
            basic is None
            or basic.name in RAW_TYPES
            or layout[0] not in "biufc"
            or layout in RAW_ARRAYS
            or _component(layout) == _component(basic.typestr)
        ):
            self.sound.add((held, unit))
            return
        self._report(
            task,
            f"{task.doing} describes an array of {held} as MPI.{basic.name}",
            "A datatype tells MPI what the memory holds, and converts nothing.",
            "leave the datatype out, so that mpi4py takes it from the array, or change the dtype",
        )

    def _check_ready(self, task: Task, message: Sending) -> None:
        posted = mailbox_of(message.target).posted
        if posted.find(message.context, message.source, message.tag, False) is None:
            self._report(
                task,
                f"{task.doing} can start before rank {message.target.rank} has posted its receive",
                "A ready send promises that the receive is there, and MPI may drop it if not.",
                "use Send, or have the receiver say when it has posted the receive",
            )

    def _report(
        self, task: Task, message: str, why: str, cure: str, kind: str = "invalid-argument"
    ) -> None:
        located = [(user_line(), "")]
        self.ledger.add(kind, message, [task.owner.rank], located, why, cure)


def _element_type(obj: object) -> Any:
    if isinstance(obj, array) and obj.typecode not in "uw":
        import numpy

        return numpy.dtype(obj.typecode)
    return getattr(obj, "dtype", None)


def _component(layout: str) -> tuple[str, int]:
    """Signs and truth values do not change a layout, and a complex number is two reals."""
    kind, size = layout[0], int(layout[1:])
    return {"u": ("i", size), "b": ("i", size), "c": ("f", size // 2)}.get(kind, (kind, size))


def _overlap(one: Buffer, other: Buffer) -> bool:
    reach = [0, 0]
    spans = [(*span, side) for side, buffer in enumerate((one, other)) for span in buffer.ranges()]
    for start, stop, side in sorted(spans):
        if start < reach[1 - side]:
            return True
        reach[side] = max(reach[side], stop)
    return False

"""The space that buffered sends borrow, attached to a process, a communicator or a session."""

from typing import Any

from dryrank.engine.actors import Operation
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import joint
from dryrank.mpi.buffers.memory import BUFFER_AUTOMATIC, raw
from dryrank.mpi.buffers.public import buffer
from dryrank.mpi.calls import call
from dryrank.mpi.errors import error
from dryrank.mpi.p2p.transfer import Sending
from dryrank.mpi.requests import Request, request_for
from dryrank.mpi.state import current, running

__all__ = ["Attach_buffer", "Detach_buffer", "Flush_buffer", "Iflush_buffer"]


class Attachment:
    """Only the room is counted: the messages keep their data themselves."""

    def __init__(self) -> None:
        self.obj: Any = None
        self.capacity = 0.0
        self.used = 0
        self.held: list[tuple[Operation, int]] = []

    def attach(self, obj: Any) -> None:
        automatic = obj is None or obj is BUFFER_AUTOMATIC
        capacity = float("inf") if automatic else len(raw(obj, True))
        if self.obj is not None:
            raise error(c.ERR_BUFFER, "a buffer is attached already; detach it first")
        if capacity < c.BSEND_OVERHEAD:
            raise error(c.ERR_BUFFER, f"{capacity} bytes are fewer than BSEND_OVERHEAD")
        self.obj, self.capacity = BUFFER_AUTOMATIC if automatic else obj, capacity

    def detach(self) -> Any:
        self.flush()
        obj, self.obj, self.capacity = self.obj, None, 0
        return buffer() if obj is None else obj

    def flush(self) -> None:
        running().wait_all([released for released, _ in self.held])
        self.held, self.used = [], 0

    def start_flush(self) -> Request:
        return request_for(joint(running(), [released for released, _ in self.held]))

    def reserve(self, task: Task, message: Sending) -> None:
        needed = message.size + c.BSEND_OVERHEAD
        if self.used + needed > self.capacity:
            task.sync()
            self.held = [entry for entry in self.held if not task.has_completed(entry[0])]
            self.used = sum(size for _, size in self.held)
        if self.used + needed > self.capacity:
            room = f"{self.capacity - self.used} of the {self.capacity} attached are free"
            raise error(
                c.ERR_BUFFER,
                f"a buffered send needs {needed} bytes, BSEND_OVERHEAD included, and "
                + ("no buffer is attached" if self.obj is None else room),
            )
        # The library passes it on by a standard send, which frees the room at once if eager.
        if not task.engine.chooser.is_eager(message, message.size <= task.network.eager_limit):
            message.released = Operation(task.owner)
            self.held.append((message.released, needed))
            self.used += needed


def reserve(task: Task, message: Sending) -> None:
    """Find room for a buffered send: the communicator's, a session's, or else the process's."""
    if message.dest != c.PROC_NULL:
        process = current().own(Attachment)
        candidates = (message.end.own(Attachment), *current().own(SessionAttachments), process)
        next((each for each in candidates if each.obj is not None), process).reserve(task, message)


class SessionAttachments(list[Attachment]):
    """Those of a rank's open sessions."""


class Attaching:
    """The methods of an object that a buffer can be attached to."""

    __slots__ = ()

    def _attachment(self) -> Attachment:
        raise NotImplementedError

    @call
    def Attach_buffer(self, buf: Any) -> None:
        """Lend memory, or BUFFER_AUTOMATIC, to this object's buffered sends."""
        self._attachment().attach(buf)

    @call
    def Detach_buffer(self) -> Any:
        """Wait for the buffered messages to leave, and take the memory back."""
        return self._attachment().detach()

    @call
    def Flush_buffer(self) -> None:
        """Wait for the buffered messages to leave."""
        self._attachment().flush()

    @call
    def Iflush_buffer(self) -> Request:
        """Return a request that completes when the buffered messages have left."""
        return self._attachment().start_flush()


@call
def Attach_buffer(buf: Any) -> None:
    """Lend memory, or BUFFER_AUTOMATIC, to this process's buffered sends."""
    current().own(Attachment).attach(buf)


@call
def Detach_buffer() -> Any:
    """Wait for the buffered messages to leave, and take the memory back."""
    return current().own(Attachment).detach()


@call
def Flush_buffer() -> None:
    """Wait for the buffered messages to leave."""
    current().own(Attachment).flush()


@call
def Iflush_buffer() -> Request:
    """Return a request that completes when the buffered messages have left."""
    return current().own(Attachment).start_flush()

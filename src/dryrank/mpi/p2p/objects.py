"""The lower-case sends and receives, which carry pickled objects."""

import operator
import warnings
from typing import Any

from dryrank.engine.messages import BUFFERED, STANDARD, SYNCHRONOUS, TAKE
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.memory import raw
from dryrank.mpi.buffers.parser import is_integral, parse
from dryrank.mpi.calls import call
from dryrank.mpi.comm.base import CommBase
from dryrank.mpi.context import endpoint
from dryrank.mpi.datatypes.predefined import BYTE
from dryrank.mpi.p2p.buffers import send_off
from dryrank.mpi.p2p.transfer import (
    Incoming,
    Outgoing,
    Receiving,
    Sending,
    conclude,
    new_receive,
    new_send,
    post_receive,
)
from dryrank.mpi.pickling import dumps, loads
from dryrank.mpi.requests import Request
from dryrank.mpi.state import current, running
from dryrank.mpi.status import Status
from dryrank.mpi.waiting import issue


class ObjectMessages(CommBase):
    @call
    def send(self, obj: Any, dest: int, tag: int = 0) -> None:
        """Send an object; a pickle above the eager limit waits for its receive."""
        running().wait(_send(self, obj, dest, tag, STANDARD))

    @call
    def bsend(self, obj: Any, dest: int, tag: int = 0) -> None:
        """Send an object by way of the attached buffer, without waiting."""
        running().wait(_send(self, obj, dest, tag, BUFFERED))

    @call
    def ssend(self, obj: Any, dest: int, tag: int = 0) -> None:
        """Send an object, and wait for its receive."""
        running().wait(_send(self, obj, dest, tag, SYNCHRONOUS))

    @call
    def isend(self, obj: Any, dest: int, tag: int = 0) -> Request:
        """Begin a `send`."""
        return issue(Request, Outgoing(_send(self, obj, dest, tag, STANDARD)))

    @call
    def ibsend(self, obj: Any, dest: int, tag: int = 0) -> Request:
        """Begin a `bsend`."""
        return issue(Request, Outgoing(_send(self, obj, dest, tag, BUFFERED)))

    @call
    def issend(self, obj: Any, dest: int, tag: int = 0) -> Request:
        """Begin an `ssend`."""
        return issue(Request, Outgoing(_send(self, obj, dest, tag, SYNCHRONOUS)))

    @call
    def recv(
        self,
        buf: Any = None,
        source: int = c.ANY_SOURCE,
        tag: int = c.ANY_TAG,
        status: Status | None = None,
    ) -> Any:
        """Receive an object of any size."""
        return _await_object(self, buf, source, tag, status)

    @call
    def irecv(self, buf: Any = None, source: int = c.ANY_SOURCE, tag: int = c.ANY_TAG) -> Request:
        """Begin to receive an object whose pickle fits `buf`: memory, a size, or 32 KiB."""
        room = current().options.irecv_bufsz if buf is None else buf
        return issue(Request, Incoming(self, _receive(self, room, source, tag)))

    @call
    def sendrecv(
        self,
        sendobj: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = c.ANY_SOURCE,
        recvtag: int = c.ANY_TAG,
        status: Status | None = None,
    ) -> Any:
        """Send an object and receive one at the same time."""
        message = _send(self, sendobj, dest, sendtag, STANDARD)
        received = _await_object(self, recvbuf, source, recvtag, status)
        running().wait(message)
        return received


def _send(comm: CommBase, obj: Any, dest: int, tag: int, mode: int) -> Sending:
    task, data = running(), b"" if dest == c.PROC_NULL else dumps(obj)
    return send_off(task, new_send(task, endpoint(comm), None, data, dest, tag, mode))


def _receive(comm: CommBase, room: Any, source: int, tag: int) -> Receiving:
    task = running()
    receive = new_receive(task, endpoint(comm), None, source, tag, TAKE)
    if room is not None and source != c.PROC_NULL:
        if is_integral(room):
            receive.capacity = operator.index(room)
        else:
            receive.buffer = parse([raw(room, True), BYTE], True)
            receive.capacity = receive.buffer.nbytes
    return post_receive(task, receive)


def _await_object(comm: CommBase, room: Any, source: int, tag: int, status: Status | None) -> Any:
    if room is not None:
        warnings.warn("the 'buf' argument is deprecated", UserWarning, stacklevel=3)
    receive = _receive(comm, room, source, tag)
    running().wait(receive)
    conclude(receive, status)
    return loads(receive.data)

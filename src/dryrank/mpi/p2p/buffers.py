"""The upper-case sends and receives, which carry buffers."""

from typing import Any

from dryrank.engine.messages import BUFFERED, STANDARD, SYNCHRONOUS, TAKE
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import joint
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.buffers.parser import NOTHING, parse, parse_what_fits
from dryrank.mpi.calls import call
from dryrank.mpi.comm.base import CommBase
from dryrank.mpi.context import Endpoint, endpoint
from dryrank.mpi.errors import MPIError
from dryrank.mpi.p2p.attached import reserve
from dryrank.mpi.p2p.transfer import (
    Incoming,
    Outgoing,
    Receiving,
    Sending,
    conclude,
    detach,
    new_receive,
    new_send,
    post_receive,
    post_send,
)
from dryrank.mpi.requests import Request
from dryrank.mpi.state import running, universe
from dryrank.mpi.status import Status
from dryrank.mpi.waiting import issue

PROC_NULL = c.PROC_NULL


class BufferMessages(CommBase):
    @call
    def Send(self, buf: Any, dest: int, tag: int = 0) -> None:
        """Send a buffer; one above the eager limit waits for its receive."""
        _send(self, buf, dest, tag, STANDARD)

    @call
    def Bsend(self, buf: Any, dest: int, tag: int = 0) -> None:
        """Send a buffer by way of the attached one, without waiting."""
        _send(self, buf, dest, tag, BUFFERED)

    @call
    def Ssend(self, buf: Any, dest: int, tag: int = 0) -> None:
        """Send a buffer, and wait for its receive."""
        _send(self, buf, dest, tag, SYNCHRONOUS)

    @call
    def Rsend(self, buf: Any, dest: int, tag: int = 0) -> None:
        """Send a buffer whose receive has been posted."""
        _send(self, buf, dest, tag, STANDARD)

    @call
    def Isend(self, buf: Any, dest: int, tag: int = 0) -> Request:
        """Begin a `Send`."""
        return start_send(endpoint(self), parsed(buf, dest, False), dest, tag, STANDARD)

    @call
    def Ibsend(self, buf: Any, dest: int, tag: int = 0) -> Request:
        """Begin a `Bsend`."""
        return start_send(endpoint(self), parsed(buf, dest, False), dest, tag, BUFFERED)

    @call
    def Issend(self, buf: Any, dest: int, tag: int = 0) -> Request:
        """Begin an `Ssend`."""
        return start_send(endpoint(self), parsed(buf, dest, False), dest, tag, SYNCHRONOUS)

    @call
    def Irsend(self, buf: Any, dest: int, tag: int = 0) -> Request:
        """Begin an `Rsend`."""
        return start_send(endpoint(self), parsed(buf, dest, False), dest, tag, STANDARD)

    @call
    def Recv(
        self,
        buf: Any,
        source: int = c.ANY_SOURCE,
        tag: int = c.ANY_TAG,
        status: Status | None = None,
    ) -> None:
        """Receive into a buffer."""
        _receive(self, buf, source, tag, status)

    @call
    def Irecv(self, buf: Any, source: int = c.ANY_SOURCE, tag: int = c.ANY_TAG) -> Request:
        """Begin a `Recv`."""
        return start_receive(self, endpoint(self), parsed(buf, source, True), source, tag)

    @call
    def Sendrecv(
        self,
        sendbuf: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = c.ANY_SOURCE,
        recvtag: int = c.ANY_TAG,
        status: Status | None = None,
    ) -> None:
        """Send and receive at the same time."""
        outgoing, incoming = parsed(sendbuf, dest, False), parsed(recvbuf, source, True)
        _finish_both(
            _post_both(self, outgoing, dest, sendtag, incoming, source, recvtag, True), status
        )

    @call
    def Sendrecv_replace(
        self,
        buf: Any,
        dest: int,
        sendtag: int = 0,
        source: int = c.ANY_SOURCE,
        recvtag: int = c.ANY_TAG,
        status: Status | None = None,
    ) -> None:
        """Send a buffer, and receive into it at the same time."""
        both = NOTHING if dest == source == PROC_NULL else parse(buf, True)
        _finish_both(_post_both(self, both, dest, sendtag, both, source, recvtag, True), status)

    @call
    def Isendrecv(
        self,
        sendbuf: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = c.ANY_SOURCE,
        recvtag: int = c.ANY_TAG,
    ) -> Request:
        """Begin a `Sendrecv`."""
        outgoing, incoming = parsed(sendbuf, dest, False), parsed(recvbuf, source, True)
        return _request_both(
            self, _post_both(self, outgoing, dest, sendtag, incoming, source, recvtag, False)
        )

    @call
    def Isendrecv_replace(
        self,
        buf: Any,
        dest: int,
        sendtag: int = 0,
        source: int = c.ANY_SOURCE,
        recvtag: int = c.ANY_TAG,
    ) -> Request:
        """Begin a `Sendrecv_replace`."""
        both = NOTHING if dest == source == PROC_NULL else parse(buf, True)
        return _request_both(
            self, _post_both(self, both, dest, sendtag, both, source, recvtag, False)
        )


def parsed(spec: Any, peer: int, writable: bool) -> Buffer:
    if peer == PROC_NULL:
        return NOTHING
    try:
        return parse(spec, writable)
    except MPIError as problem:
        # A receive's count is only a bound, so real MPI is unharmed while the messages are short.
        shorter = parse_what_fits(spec) if writable and problem == c.ERR_BUFFER else None
        if shorter is None:
            raise
    universe().interpreter.warn(
        "invalid-argument",
        "a receive's count is larger than its buffer",
        why="With real MPI, a message that is longer than the buffer would overwrite other memory.",
        cure="leave the count out, or make the buffer that long",
    )
    return shorter


def send_off(task: Task, message: Sending) -> Sending:
    if message.mode == BUFFERED:
        reserve(task, message)
    return post_send(task, message)


def start_send(end: Endpoint, buffer: Buffer, dest: int, tag: int, mode: int) -> Request:
    task = running()
    message = send_off(task, new_send(task, end, buffer, None, dest, tag, mode))
    return issue(Request, Outgoing(message))


def start_receive(comm: CommBase, end: Endpoint, buffer: Buffer, source: int, tag: int) -> Request:
    task = running()
    receive = post_receive(task, new_receive(task, end, buffer, source, tag, TAKE))
    return issue(Request, Incoming(comm, receive))


def _send(comm: CommBase, spec: Any, dest: int, tag: int, mode: int) -> None:
    task, buffer = running(), parsed(spec, dest, False)
    message = new_send(task, endpoint(comm), buffer, None, dest, tag, mode)
    message.blocking = True
    task.wait(send_off(task, message))
    detach(message)


def _receive(comm: CommBase, spec: Any, source: int, tag: int, status: Status | None) -> None:
    task, buffer = running(), parsed(spec, source, True)
    receive = post_receive(task, new_receive(task, endpoint(comm), buffer, source, tag, TAKE))
    task.wait(receive)
    conclude(receive, status)


def _post_both(
    comm: CommBase,
    outgoing: Buffer,
    dest: int,
    sendtag: int,
    incoming: Buffer,
    source: int,
    recvtag: int,
    blocking: bool,
) -> list[Any]:
    task, end = running(), endpoint(comm)
    message = new_send(task, end, outgoing, None, dest, sendtag, STANDARD)
    message.blocking = blocking
    receive: Receiving = new_receive(task, end, incoming, source, recvtag, TAKE)
    if outgoing.obj is incoming.obj:
        detach(post_send(task, message))
        post_receive(task, receive)
    else:
        post_receive(task, receive)
        post_send(task, message)
    return [message, receive]


def _finish_both(operations: list[Any], status: Status | None) -> None:
    running().wait_all(operations)
    detach(operations[0])
    conclude(operations[1], status)


def _request_both(comm: CommBase, operations: list[Any]) -> Request:
    activity = Incoming(comm, operations[1])
    activity.operation = joint(running(), operations)
    return issue(Request, activity)

# cython: nonecheck=True
"""The point-to-point methods of `Comm`, in a class of their own because they are compiled."""

from collections.abc import Callable
from operator import index
from typing import Any, Literal

from dryrank.engine.messages import BUFFERED, STANDARD, SYNCHRONOUS
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import NOTHING
from dryrank.mpi.calls import call, named
from dryrank.mpi.p2p.messages import (
    exchange,
    prepare_receive,
    prepare_send,
    receive,
    send,
    start_exchange,
    start_receive,
    start_send,
)
from dryrank.mpi.p2p.partitioned import PartitionedReceive, PartitionedSend
from dryrank.mpi.p2p.probes import probe
from dryrank.mpi.p2p.transfer import Incoming, Outgoing
from dryrank.mpi.requests import issue
from dryrank.mpi.state import running
from dryrank.ranks.shared.surface.buffered import HasSendBuffer
from dryrank.ranks.shared.surface.buffers.parser import parse, parse_blocks, parse_for
from dryrank.ranks.shared.surface.comm.pickles import (
    Message,
    await_object,
    receive_object,
    send_object,
)
from dryrank.ranks.shared.surface.facets import HasAttributes, HasErrhandler
from dryrank.ranks.shared.surface.guest import this_rank
from dryrank.ranks.shared.surface.handle import endpoint, wrap
from dryrank.ranks.shared.surface.info import INFO_NULL, Info
from dryrank.ranks.shared.surface.requests import Prequest, Request
from dryrank.ranks.shared.surface.status import Status

ANY_SOURCE, ANY_TAG, PROC_NULL = c.ANY_SOURCE, c.ANY_TAG, c.PROC_NULL
Method = Callable[..., Any]


def _buffer_sends(name: str, mode: int, doc: str) -> tuple[Method, Method, Method]:
    def blocking(self: Any, buf: Any, dest: int, tag: int = 0) -> None:
        buffer = parse_for(buf, dest, False)
        send(endpoint(self), buffer, dest, tag, mode)

    def immediate(self: Any, buf: Any, dest: int, tag: int = 0) -> Request:
        end = endpoint(self)
        return wrap(Request, start_send(end, parse_for(buf, dest, False), dest, tag, mode))

    def persistent(self: Any, buf: Any, dest: int, tag: int = 0) -> Prequest:
        buffer = parse_for(buf, dest, False)
        return wrap(Prequest, prepare_send(endpoint(self), buffer, dest, tag, mode))

    return (
        named(blocking, name, doc),
        named(immediate, f"I{name.lower()}", f"Begin a `{name}`."),
        named(persistent, f"{name}_init", f"Prepare a `{name}`."),
    )


def _object_sends(name: str, mode: int) -> tuple[Method, Method]:
    def blocking(self: Any, obj: Any, dest: int, tag: int = 0) -> None:
        running().wait(send_object(self, obj, dest, tag, mode))

    def immediate(self: Any, obj: Any, dest: int, tag: int = 0) -> Request:
        return wrap(Request, issue(Outgoing(send_object(self, obj, dest, tag, mode))))

    doc = f"Like `{name.capitalize()}`, for any object."
    return named(blocking, name, doc), named(immediate, f"i{name}", f"Begin a `{name}`.")


class PointToPoint(HasErrhandler, HasAttributes, HasSendBuffer):
    _kind = "Comm"

    Send, Isend, Send_init = _buffer_sends(
        "Send", STANDARD, "Send a buffer; one above the eager limit waits for its receive."
    )
    Bsend, Ibsend, Bsend_init = _buffer_sends(
        "Bsend", BUFFERED, "Send a buffer by way of the attached one, without waiting."
    )
    Ssend, Issend, Ssend_init = _buffer_sends(
        "Ssend", SYNCHRONOUS, "Send a buffer, and wait for its receive."
    )
    Rsend, Irsend, Rsend_init = _buffer_sends(
        "Rsend", STANDARD, "Send a buffer whose receive has been posted."
    )
    send, isend = _object_sends("send", STANDARD)
    bsend, ibsend = _object_sends("bsend", BUFFERED)
    ssend, issend = _object_sends("ssend", SYNCHRONOUS)

    @call
    def Recv(
        self, buf: Any, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> None:
        """Receive into a buffer."""
        buffer = parse_for(buf, source, True)
        receive(endpoint(self), buffer, source, tag, status)

    @call
    def Irecv(self, buf: Any, source: int = ANY_SOURCE, tag: int = ANY_TAG) -> Request:
        """Begin a `Recv`."""
        end = endpoint(self)
        return wrap(Request, start_receive(end, parse_for(buf, source, True), source, tag))

    @call
    def Recv_init(self, buf: Any, source: int = ANY_SOURCE, tag: int = ANY_TAG) -> Prequest:
        """Prepare a `Recv`."""
        buffer = parse_for(buf, source, True)
        return wrap(Prequest, prepare_receive(endpoint(self), buffer, source, tag))

    @call
    def recv(
        self,
        buf: Any = None,
        source: int = ANY_SOURCE,
        tag: int = ANY_TAG,
        status: Status | None = None,
    ) -> Any:
        """Receive an object of any size."""
        return await_object(self, buf, source, tag, status)

    @call
    def irecv(self, buf: Any = None, source: int = ANY_SOURCE, tag: int = ANY_TAG) -> Request:
        """Begin to receive an object whose pickle fits `buf`: memory, a size, or 32 KiB."""
        room = this_rank().options.irecv_bufsz if buf is None else buf
        return wrap(Request, issue(Incoming(receive_object(self, room, source, tag))))

    @call
    def Sendrecv(
        self,
        sendbuf: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> None:
        """Send and receive at the same time."""
        outgoing, incoming = parse_for(sendbuf, dest, False), parse_for(recvbuf, source, True)
        exchange(endpoint(self), outgoing, dest, sendtag, incoming, source, recvtag, status)

    @call
    def Isendrecv(
        self,
        sendbuf: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
    ) -> Request:
        """Begin a `Sendrecv`."""
        outgoing, incoming = parse_for(sendbuf, dest, False), parse_for(recvbuf, source, True)
        end = endpoint(self)
        return wrap(
            Request, start_exchange(end, outgoing, dest, sendtag, incoming, source, recvtag)
        )

    @call
    def Sendrecv_replace(
        self,
        buf: Any,
        dest: int,
        sendtag: int = 0,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> None:
        """Send a buffer, and receive into it at the same time."""
        both = NOTHING if dest == source == PROC_NULL else parse(buf, True)
        exchange(endpoint(self), both, dest, sendtag, both, source, recvtag, status)

    @call
    def Isendrecv_replace(
        self,
        buf: Any,
        dest: int,
        sendtag: int = 0,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
    ) -> Request:
        """Begin a `Sendrecv_replace`."""
        both, end = NOTHING if dest == source == PROC_NULL else parse(buf, True), endpoint(self)
        return wrap(Request, start_exchange(end, both, dest, sendtag, both, source, recvtag))

    @call
    def sendrecv(
        self,
        sendobj: Any,
        dest: int,
        sendtag: int = 0,
        recvbuf: Any = None,
        source: int = ANY_SOURCE,
        recvtag: int = ANY_TAG,
        status: Status | None = None,
    ) -> Any:
        """Send an object and receive one at the same time."""
        message = send_object(self, sendobj, dest, sendtag, STANDARD)
        received = await_object(self, recvbuf, source, recvtag, status)
        running().wait(message)
        return received

    @call
    def Psend_init(
        self, buf: Any, partitions: int, dest: int, tag: int = 0, info: Info = INFO_NULL
    ) -> Prequest:
        """Prepare a send whose partitions leave one by one, as they are declared ready."""
        return _partitioned(PartitionedSend, self, buf, index(partitions), dest, tag)

    @call
    def Precv_init(
        self,
        buf: Any,
        partitions: int,
        source: int = ANY_SOURCE,
        tag: int = ANY_TAG,
        info: Info = INFO_NULL,
    ) -> Prequest:
        """Prepare a receive whose partitions can be read one by one, as they arrive."""
        return _partitioned(PartitionedReceive, self, buf, index(partitions), source, tag)

    @call
    def Probe(
        self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> Literal[True]:
        """Wait until there is a message to receive."""
        probe(endpoint(self), source, tag, status, block=True)
        return True

    @call
    def Iprobe(
        self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> bool:
        """Tell whether there is a message to receive."""
        return probe(endpoint(self), source, tag, status, block=False)

    @call
    def Mprobe(
        self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> Message:
        """Wait for a message, and reserve it."""
        return Message.Probe(self, source, tag, status)

    @call
    def Improbe(
        self, source: int = ANY_SOURCE, tag: int = ANY_TAG, status: Status | None = None
    ) -> Message | None:
        """Reserve a message if there is one."""
        return Message.Iprobe(self, source, tag, status)

    probe, iprobe, mprobe, improbe = Probe, Iprobe, Mprobe, Improbe


def _partitioned(
    kind: type[PartitionedSend | PartitionedReceive],
    comm: PointToPoint,
    spec: Any,
    partitions: int,
    peer: int,
    tag: int,
) -> Prequest:
    end, is_ignored = endpoint(comm), peer == PROC_NULL or partitions < 1
    buffer = NOTHING if is_ignored else parse_blocks(spec, not kind.sending, partitions)
    return wrap(Prequest, issue(kind(end, buffer, partitions, peer, tag)))

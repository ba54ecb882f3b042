"""Messages that carry a pickled object, and `MPI.Message`, which may carry either kind."""

import warnings
from operator import index
from typing import Any, Self

from dryrank.engine.messages import TAKE
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.calls import call
from dryrank.mpi.p2p import probes
from dryrank.mpi.p2p.messages import send_off
from dryrank.mpi.p2p.transfer import (
    Incoming,
    Receiving,
    Sending,
    conclude,
    new_receive,
    new_send,
    post_receive,
)
from dryrank.mpi.requests import issue
from dryrank.mpi.state import running
from dryrank.ranks.shared.surface.buffers.memory import bytes_of
from dryrank.ranks.shared.surface.buffers.parser import is_integral, parse_for
from dryrank.ranks.shared.surface.handle import Handle, define, endpoint, of_kind, wrap
from dryrank.ranks.shared.surface.pickling import dumps, loads
from dryrank.ranks.shared.surface.requests import Request, value_of
from dryrank.ranks.shared.surface.status import Status

ANY_SOURCE, ANY_TAG, PROC_NULL = c.ANY_SOURCE, c.ANY_TAG, c.PROC_NULL


def send_object(comm: Handle, obj: Any, dest: int, tag: int, mode: int) -> Sending:
    task, data = running(), b"" if dest == PROC_NULL else dumps(obj)
    return send_off(task, new_send(task, endpoint(comm), None, data, dest, tag, mode))


def receive_object(comm: Handle, room: Any, source: int, tag: int) -> Receiving:
    task = running()
    receive = new_receive(task, endpoint(comm), None, source, tag, TAKE)
    if room is not None and source != PROC_NULL:
        receive.buffer = None if is_integral(room) else bytes_of(room, True)
        receive.capacity = index(room) if receive.buffer is None else receive.buffer.nbytes
    return post_receive(task, receive)


def await_object(comm: Handle, room: Any, source: int, tag: int, status: Status | None) -> Any:
    if room is not None:
        # Compiled, the innermost frame is the caller's.
        warnings.warn("the 'buf' argument is deprecated", UserWarning, stacklevel=1)
    receive = receive_object(comm, room, source, tag)
    running().wait(receive)
    conclude(receive, status)
    return loads(receive.data)


class Message(Handle):
    """A message that no other receive can take."""

    __slots__ = ()
    _kind = "Message"

    @classmethod
    @call
    def Probe(
        cls,
        comm: Handle,
        source: int = ANY_SOURCE,
        tag: int = ANY_TAG,
        status: Status | None = None,
    ) -> Self:
        """Wait for a message, and reserve it."""
        return wrap(cls, probes.reserve(endpoint(of_kind(comm, "Comm")), source, tag, status, True))

    @classmethod
    @call
    def Iprobe(
        cls,
        comm: Handle,
        source: int = ANY_SOURCE,
        tag: int = ANY_TAG,
        status: Status | None = None,
    ) -> Self | None:
        """Reserve a message if there is one."""
        reserved = probes.reserve(endpoint(of_kind(comm, "Comm")), source, tag, status, False)
        return None if reserved is None else wrap(cls, reserved)

    probe, iprobe = Probe, Iprobe

    @call
    def Recv(self, buf: Any, status: Status | None = None) -> None:
        """Receive it into a buffer."""
        probes.complete(self._collect(self._parsed(buf)), status)

    @call
    def Irecv(self, buf: Any) -> Request:
        """Begin a `Recv`."""
        return wrap(Request, issue(self._collect(self._parsed(buf))))

    @call
    def recv(self, status: Status | None = None) -> Any:
        """Receive it as an object."""
        return value_of(probes.complete(self._collect(None), status))

    @call
    def irecv(self) -> Request:
        """Begin a `recv`."""
        return wrap(Request, issue(self._collect(None)))

    def _parsed(self, spec: Any) -> Buffer:
        return parse_for(spec, PROC_NULL if self._core is probes.NO_PROC else ANY_SOURCE, True)

    def _collect(self, buffer: Buffer | None) -> Incoming:
        reserved = self._core
        self._release()
        return probes.collect(reserved, buffer)

    def _dispose(self) -> None:
        """MPI has no way to free a message but to receive it."""


define(Message, "MESSAGE_NULL", None)
define(Message, "MESSAGE_NO_PROC", probes.NO_PROC, 0x6C000000)

"""Sends and receives that are set up once and started many times."""

from typing import Any

from dryrank.engine.messages import BUFFERED, STANDARD, SYNCHRONOUS
from dryrank.mpi import constants as c
from dryrank.mpi.calls import call
from dryrank.mpi.comm.base import CommBase
from dryrank.mpi.context import endpoint
from dryrank.mpi.info import INFO_NULL, Info
from dryrank.mpi.p2p.buffers import parsed, start_receive, start_send
from dryrank.mpi.p2p.partitioned import PartitionedReceive, PartitionedSend
from dryrank.mpi.p2p.transfer import check_envelope
from dryrank.mpi.requests import (
    Prequest,
    persistent_for,
)
from dryrank.mpi.waiting import issue


class PersistentMessages(CommBase):
    @call
    def Send_init(self, buf: Any, dest: int, tag: int = 0) -> Prequest:
        """Prepare a `Send`."""
        return _prepare_send(self, buf, dest, tag, STANDARD)

    @call
    def Bsend_init(self, buf: Any, dest: int, tag: int = 0) -> Prequest:
        """Prepare a `Bsend`."""
        return _prepare_send(self, buf, dest, tag, BUFFERED)

    @call
    def Ssend_init(self, buf: Any, dest: int, tag: int = 0) -> Prequest:
        """Prepare an `Ssend`."""
        return _prepare_send(self, buf, dest, tag, SYNCHRONOUS)

    @call
    def Rsend_init(self, buf: Any, dest: int, tag: int = 0) -> Prequest:
        """Prepare an `Rsend`."""
        return _prepare_send(self, buf, dest, tag, STANDARD)

    @call
    def Recv_init(self, buf: Any, source: int = c.ANY_SOURCE, tag: int = c.ANY_TAG) -> Prequest:
        """Prepare a `Recv`."""
        buffer, end = parsed(buf, source, True), endpoint(self)
        check_envelope(end, source, tag, True)
        return persistent_for(lambda: start_receive(self, end, buffer, source, tag))

    @call
    def Psend_init(
        self, buf: Any, partitions: int, dest: int, tag: int = 0, info: Info = INFO_NULL
    ) -> Prequest:
        """Prepare a send whose partitions leave one by one, as they are declared ready."""
        return issue(Prequest, PartitionedSend(endpoint(self), buf, partitions, dest, tag))

    @call
    def Precv_init(
        self,
        buf: Any,
        partitions: int,
        source: int = c.ANY_SOURCE,
        tag: int = c.ANY_TAG,
        info: Info = INFO_NULL,
    ) -> Prequest:
        """Prepare a receive whose partitions can be read one by one, as they arrive."""
        return issue(Prequest, PartitionedReceive(endpoint(self), buf, partitions, source, tag))


def _prepare_send(comm: CommBase, spec: Any, dest: int, tag: int, mode: int) -> Prequest:
    buffer, end = parsed(spec, dest, False), endpoint(comm)
    check_envelope(end, dest, tag, False)
    return persistent_for(lambda: start_send(end, buffer, dest, tag, mode))

"""Posting one send or receive. Every point-to-point call comes through here."""

from typing import Any

from dryrank.engine.actors import Operation
from dryrank.engine.cache import fetch, fetch_at
from dryrank.engine.messages import STANDARD, SYNCHRONOUS, TAKE, Message, Receive
from dryrank.engine.task import Task
from dryrank.mpi import constants as c
from dryrank.mpi.activity import Activity
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.context import LARGEST_TAG, Endpoint
from dryrank.mpi.errhandlers import handle
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.state import universe
from dryrank.mpi.status import Status, set_status

PROC_NULL = c.PROC_NULL
ANY_SOURCE = c.ANY_SOURCE
ANY_TAG = c.ANY_TAG
UNLIMITED = 1 << 62
SHORTEST_RETRY = 1e-9


class Sending(Message):
    """A message with its data, which is in the user's `buffer` or else in `data`."""

    end: Endpoint
    dest: int  # as the user gave it
    buffer: Buffer | None
    data: Any
    pickled: bool
    taken: bool  # by a receive
    blocking: bool  # the call will `detach` it before it returns, if it is not taken by then
    released: Operation | None  # completes when it is taken

    def warm_data(self) -> None:
        if self.buffer is not None and self.buffer.pinned:
            fetch(self.buffer)
            fetch_at(self.buffer.start(), self.size)
        else:
            fetch(self.data)


class Receiving(Receive):
    """A receive into the user's `buffer`, into `data`, or both; or a probe."""

    end: Endpoint
    buffer: Buffer | None
    data: Any
    pickled: bool
    capacity: int
    start: int  # the buffer's address, if that is at hand

    def warm(self) -> bool:
        fetch(self.waiter)
        fetch(self.buffer)
        if self.start:
            fetch_at(self.start, self.capacity)
        return False

    def accept(self, message: Message) -> None:
        sending: Any = message
        sent: Sending = sending
        if sent.buffer is not None and self.buffer is not None and not self.pickled:
            self.buffer.copy_from(sent.buffer)
        else:
            data = sent.data if sent.buffer is None else sent.buffer.read()
            if sent.size > self.capacity:
                data = data[: self.capacity]
            if self.buffer is not None:
                self.buffer.write(data)
            if self.buffer is None or self.pickled:
                self.data = bytes(data)
        self.buffer = sent.buffer = sent.data = None
        sent.taken = True
        if sent.released is not None:
            sent.released.complete(max(self.posted, sending.carrier.queue.now))


def check_envelope(end: Endpoint, peer: int, tag: int, wildcards: bool) -> None:
    size = end.context.peers.size
    if not (0 <= peer < size or peer == PROC_NULL or (wildcards and peer == ANY_SOURCE)):
        role = "source" if wildcards else "destination"
        raise error(c.ERR_RANK, f"{role} {peer} is not a rank: they go from 0 to {size - 1}")
    if not (0 <= tag <= LARGEST_TAG or (wildcards and tag == ANY_TAG)):
        raise error(c.ERR_TAG, f"tag {tag} is not from 0 to {LARGEST_TAG}")


def new_send(
    task: Task, end: Endpoint, buffer: Buffer | None, data: Any, dest: int, tag: int, mode: int
) -> Sending:
    """Address a message of the buffer's contents or, without a buffer, of pickled `data`."""
    check_envelope(end, dest, tag, False)
    context = end.context
    message = Sending.__new__(Sending)
    message.end = end
    message.dest = dest = int(dest)
    message.buffer = buffer
    message.data = data
    message.pickled = buffer is None
    message.taken = message.blocking = False
    message.released = None
    target = task.owner if dest == PROC_NULL else universe().processes[context.peers.process(dest)]
    size = len(data) if buffer is None else buffer.nbytes
    message.fill(task.owner, target, context.id, end.rank, int(tag), size, mode)
    return message


def post_send(task: Task, message: Sending) -> Sending:
    if message.dest == PROC_NULL:
        message.buffer = None
        message.complete(task.clock)
        return message
    task.send(message)
    # A rendezvous reads the buffer at the match, as it would in MPI, and saves a copy.
    if message.eager and not message.blocking:
        detach(message)
    return message


def detach(message: Sending) -> None:
    """Copy the data out of the user's buffer, unless it has been taken already."""
    if message.buffer is not None:
        message.data = message.buffer.read()
        message.buffer = None


def new_receive(
    task: Task, end: Endpoint, buffer: Buffer | None, source: int, tag: int, kind: int
) -> Receiving:
    """Address a receive into the buffer or, without one, of pickled data of any size."""
    check_envelope(end, source, tag, True)
    receive = Receiving.__new__(Receiving)
    receive.end = end
    receive.buffer = buffer
    receive.data = b""
    receive.pickled = buffer is None
    receive.capacity = UNLIMITED if buffer is None else buffer.nbytes
    receive.start = buffer.start() if buffer is not None and buffer.pinned else 0
    receive.fill(task.owner, end.context.id, int(source), int(tag), kind)
    return receive


def post_receive(task: Task, receive: Receiving) -> Receiving:
    if receive.source == PROC_NULL:
        receive.buffer = None
        receive.complete(task.clock)
    else:
        task.receive(receive)
    return receive


def conclude(receive: Receiving, status: Status | None) -> None:
    """Describe a completed receive or probe, and raise if its message did not fit."""
    message = receive.message
    if message is None:
        source = ANY_SOURCE if receive.cancelled else PROC_NULL
        set_status(status, source, ANY_TAG, 0, receive.cancelled)
        return
    set_status(status, message.source, message.tag, min(message.size, receive.capacity), False)
    if message.size > receive.capacity:
        remedy = "; pass irecv a larger size, or use recv" if receive.pickled else ""
        raise error(
            c.ERR_TRUNCATE,
            f"a message of {message.size} bytes from rank {message.source} does not fit "
            f"the {receive.capacity} bytes that receive it{remedy}",
            "truncation",
        )


def exchange_bytes(task: Task, end: Endpoint, data: bytes, peer: int, tag: int) -> bytes:
    message = post_send(task, new_send(task, end, None, data, peer, tag, STANDARD))
    receive = post_receive(task, new_receive(task, end, None, peer, tag, TAKE))
    task.wait_all([message, receive])
    return bytes(receive.data)


class Outgoing(Activity):
    """Behind the request of a send."""

    def __init__(self, message: Sending) -> None:
        self.operation = self.message = message
        self.persistent = False

    def report(self, status: Status | None) -> None:
        if status is not None:
            status.cancelled = self.message.cancelled

    def cancel(self, task: Task) -> None:
        """An eager, standard send is beyond recall. Any other is followed to its mailbox."""
        message, delay = self.message, max(task.network.ts, SHORTEST_RETRY)
        task.sync()
        is_gone = message.eager and message.mode != SYNCHRONOUS
        while not (is_gone or message.taken or message.done):
            if task.network.cancel(message, task.clock):
                message.buffer = None
            else:
                task.spend(delay)
                task.sync()
                delay *= 2


class Incoming(Activity):
    """Behind the request of a receive. Its errors go to the communicator's handler."""

    def __init__(self, receive: Receiving) -> None:
        self.operation = self.receive = receive
        self.persistent = False

    def report(self, status: Status | None) -> None:
        try:
            conclude(self.receive, status)
        except MPIError as problem:
            handle(None if self.receive.end.owner is None else self.receive.end, problem)
            raise

    def cancel(self, task: Task) -> None:
        task.sync()
        if task.network.cancel(self.receive, task.clock):
            self.receive.buffer = None

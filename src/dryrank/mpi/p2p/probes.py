"""Looking at a message before receiving it, and reserving one."""

from dryrank.engine.mailbox import mailbox_of
from dryrank.engine.messages import CLAIM, PEEK, TAKE
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.context import Endpoint
from dryrank.mpi.endpoints import alone
from dryrank.mpi.errors import error
from dryrank.mpi.p2p.transfer import (
    Incoming,
    Receiving,
    Sending,
    conclude,
    new_receive,
    post_receive,
)
from dryrank.mpi.state import running, universe
from dryrank.mpi.status import Status


class Reserved:
    """A message that a matched probe has taken out of the mailbox."""

    def __init__(self, probe: Receiving | None) -> None:
        self.probe = probe  # None once it has been received


NO_PROC = Reserved(None)


def probe(end: Endpoint, source: int, tag: int, status: Status | None, block: bool) -> bool:
    return _look(end, source, tag, status, PEEK, block) is not None


def reserve(
    end: Endpoint, source: int, tag: int, status: Status | None, block: bool
) -> Reserved | None:
    found = _look(end, source, tag, status, CLAIM, block)
    if found is None or not isinstance(found.message, Sending):
        return None if found is None else NO_PROC
    found.message.taken = True
    return Reserved(found)


def collect(reserved: Reserved | None, buffer: Buffer | None) -> Incoming:
    """Begin to receive the message: then `complete` that, or `issue` it as a request."""
    task = running()
    if reserved is NO_PROC:
        nothing = new_receive(task, alone(), buffer, c.PROC_NULL, c.ANY_TAG, TAKE)
        return Incoming(post_receive(task, nothing))
    if reserved is None or reserved.probe is None or reserved.probe.message is None:
        raise error(c.ERR_REQUEST, "the message is null, or has been received")
    end, message, reserved.probe = reserved.probe.end, reserved.probe.message, None
    receive = new_receive(task, end, buffer, message.source, message.tag, TAKE)
    task.network.collect(task, receive, message)
    return Incoming(receive)


def complete(incoming: Incoming, status: Status | None) -> Incoming:
    running().wait(incoming.receive)
    incoming.report(status)
    return incoming


def _look(
    end: Endpoint, source: int, tag: int, status: Status | None, kind: int, block: bool
) -> Receiving | None:
    task = running()
    look = new_receive(task, end, None, source, tag, kind)
    if not block and source != c.PROC_NULL:
        chooser = task.engine.chooser
        chooser.before_poll(task)
        task.poll()
        message = mailbox_of(task.owner).peek(look.context, look.source, look.tag)
        if message is None:
            universe().polls.failed(task, ())
        if message is None or chooser.overlooks(task, [message]):
            return None
    task.wait(post_receive(task, look))
    conclude(look, status)
    return look

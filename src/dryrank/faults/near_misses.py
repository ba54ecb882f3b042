"""Messages that were never received, and the receives that they narrowly missed."""

from collections.abc import Sequence

from dryrank import wording
from dryrank.engine.actors import Process
from dryrank.engine.mailbox import mailbox_of
from dryrank.engine.result import Finding
from dryrank.faults.waits import Wait
from dryrank.mpi.p2p.transfer import Receiving, Sending


def unreceived(process: Process) -> list[Sending]:
    """The program's own messages in a mailbox; the library's are in odd contexts."""
    messages = mailbox_of(process).messages()
    return [m for m in messages if isinstance(m, Sending) and m.context % 2 == 0]


def near_miss(wait: Wait, processes: Sequence[Process]) -> tuple[str, str] | None:
    """The cause and the cure, if a receive has a message waiting that nearly fits it."""
    receive = wait.operation
    if not isinstance(receive, Receiving):
        return None
    waiting = unreceived(processes[wait.rank])
    sender = wait.partner()
    from_sender = [message for message in waiting if sender in (None, message.owner.rank)]
    for message in from_sender:
        if message.context == receive.context:
            return (
                f"Rank {wait.rank} asks for tag {receive.tag}, but the message that rank "
                f"{message.owner.rank} has sent it has tag {message.tag}.",
                "use the same tag on both sides, or receive with MPI.ANY_TAG",
            )
    for message in from_sender:
        if receive.tag in (message.tag, -1):
            return (
                f"Rank {message.owner.rank} has sent rank {wait.rank} a message that would fit, "
                "but on another communicator.",
                "send and receive on the same communicator",
            )
    for message in waiting:
        if message.context == receive.context and receive.tag in (message.tag, -1):
            return (
                f"Rank {wait.rank} has a message that would fit, but it is from rank "
                f"{message.owner.rank}, not rank {sender}.",
                "check the receive's source against the send's destination",
            )
    return None


def misdirected(wait: Wait, processes: Sequence[Process]) -> tuple[str, str] | None:
    """Likewise, if the message has gone to another rank. This searches every mailbox."""
    receive = wait.operation
    if isinstance(receive, Receiving) and not wait.for_anyone:
        for message in (message for process in processes for message in unreceived(process)):
            if message.matches(receive.context, receive.source, receive.tag):
                return (
                    f"Rank {message.owner.rank} sent a message that would fit, but to rank "
                    f"{message.target.rank}, which has not received it.",
                    "check the send's destination",
                )
    return None


def unmatched_messages(processes: Sequence[Process]) -> list[Finding]:
    """After a run that has finished, one finding for all the messages left over."""
    left = [message for process in processes for message in unreceived(process)]
    if not left:
        return []
    senders = sorted({message.owner.rank for message in left})
    tags = {message.tag for message in left}
    return [
        Finding(
            kind="unmatched-message",
            severity="warning",
            message=(
                f"{wording.count(len(left), 'message was', 'messages were')} never received: "
                f"from {wording.ranks(senders)} to {wording.ranks(m.target.rank for m in left)}, "
                f"with {'tag' if len(tags) == 1 else 'tags'} {wording.spans(tags)}"
            ),
            ranks=senders,
            why=(
                "MPI requires a receive for every send. The program got to its end only because "
                "nothing waited for that; with larger messages, or another MPI, it can hang."
            ),
            cure="receive every message before the end, or do not send it",
        )
    ]

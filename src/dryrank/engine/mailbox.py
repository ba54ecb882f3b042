"""MPI's matching rules: the oldest receive takes the oldest message that fits it."""

from dryrank.engine.actors import Process
from dryrank.engine.backlog import Backlog
from dryrank.engine.cache import fetch
from dryrank.engine.messages import PEEK, Envelope, Message, Receive

LONGEST_SCAN = 16


class Line:
    """Envelopes in order of coming.

    Nearly every search ends within the first few, and a scan is the quickest way there. Once a
    search has to go further, the envelopes move to a `Backlog` until it empties.
    """

    def __init__(self) -> None:
        self.head: Envelope | None = None
        self.tail: Envelope | None = None
        self.backlog: Backlog | None = None

    def __del__(self) -> None:
        self._unlink()  # or a long line would free itself by recursion

    def append(self, envelope: Envelope) -> None:
        if self.backlog is not None:
            self.backlog.add(envelope)
            return
        if self.tail is None:
            self.head = envelope
        else:
            self.tail.next = envelope
        self.tail = envelope

    def find(self, context: int, source: int, tag: int, remove: bool) -> Envelope | None:
        """The oldest envelope that matches."""
        if self.backlog is None:
            previous, envelope = None, self.head
            for _ in range(LONGEST_SCAN):
                if envelope is None:
                    return None
                if envelope.matches(context, source, tag):
                    if remove:
                        self._remove(envelope, previous)
                    return envelope
                previous, envelope = envelope, envelope.next
        envelope = self._index().oldest(context, source, tag)
        if remove and envelope is not None:
            self.discard(envelope)
        return envelope

    def is_empty(self) -> bool:
        return self.head is None and self.backlog is None

    def warm(self) -> None:
        if self.head is not None:
            fetch(self.head)
            self.head.warm()

    def discard(self, envelope: Envelope) -> bool:
        """Take an envelope out, and say whether it was here."""
        backlog = self._index()
        found = backlog.discard(envelope)
        if not backlog.ages:
            self.backlog = None
        return found

    def contents(self) -> list[Envelope]:
        if self.backlog is not None:
            return list(self.backlog.ages)
        found, envelope = [], self.head
        while envelope is not None:
            found.append(envelope)
            envelope = envelope.next
        return found

    def _remove(self, envelope: Envelope, previous: Envelope | None) -> None:
        if previous is None:
            self.head = envelope.next
            fetch(self.head)  # a long line is mostly taken in order
        else:
            previous.next = envelope.next
        if envelope is self.tail:
            self.tail = previous
        envelope.next = None

    def _unlink(self) -> None:
        while self.head is not None:
            self._remove(self.head, None)

    def _index(self) -> Backlog:
        if self.backlog is None:
            self.backlog = Backlog(self.contents())
            self._unlink()
        return self.backlog


class Mailbox:
    """One process's posted receives, and the messages that came before theirs."""

    def __init__(self) -> None:
        self.posted = Line()
        self.early = Line()

    def arrive(self, message: Message) -> None:
        """Match a message whose envelope has just come."""
        assert message.carrier is not None
        while True:
            receive = self.posted.find(message.context, message.source, message.tag, True)
            if receive is None:
                self.early.append(message)
                return
            assert isinstance(receive, Receive)
            message.carrier.match(message, receive)
            if receive.kind != PEEK:
                return

    def post(self, receive: Receive) -> None:
        message = self.early.find(
            receive.context, receive.source, receive.tag, receive.kind != PEEK
        )
        if message is None:
            self.posted.append(receive)
        else:
            assert isinstance(message, Message) and message.carrier is not None
            message.carrier.match(message, receive)

    def peek(self, context: int, source: int, tag: int) -> Message | None:
        """The message that a receive would take now."""
        message = self.early.find(context, source, tag, False)
        assert message is None or isinstance(message, Message)
        return message

    def withdraw(self, envelope: Envelope) -> bool:
        """Take back a message or receive, and say whether it was still unmatched."""
        line = self.posted if isinstance(envelope, Receive) else self.early
        return line.discard(envelope)

    def messages(self) -> list[Message]:
        """The messages that no receive has taken, oldest first."""
        return [item for item in self.early.contents() if isinstance(item, Message)]

    def receives(self) -> list[Receive]:
        """The receives that no message has met, oldest first."""
        return [item for item in self.posted.contents() if isinstance(item, Receive)]


def mailbox_of(process: Process) -> Mailbox:
    """The mailbox, with all of the process's unmatched envelopes in it."""
    mailbox: Mailbox = process.mailbox
    process.uses_mailbox = True
    if process.lone is not None:
        line = mailbox.posted if isinstance(process.lone, Receive) else mailbox.early
        line.append(process.lone)
        process.lone = None
    return mailbox


def arrive(message: Message) -> None:
    """`Mailbox.arrive`, at the message's target.

    Mostly a process has one envelope at a time, which the next one takes. That one stays with the
    process, since a mailbox and its lines would each be another wait for memory.
    """
    process = message.target
    if process.lone is None and not process.uses_mailbox:
        process.lone = message
    elif not (isinstance(process.lone, Receive) and _pair(process, message, process.lone)):
        mailbox_of(process).arrive(message)
        _leave_if_empty(process)


def post(receive: Receive) -> None:
    """`Mailbox.post`, likewise."""
    process = receive.owner
    if process.lone is None and not process.uses_mailbox:
        process.lone = receive
    elif not (isinstance(process.lone, Message) and _pair(process, process.lone, receive)):
        mailbox_of(process).post(receive)
        _leave_if_empty(process)


def warm_mail(process: Process) -> None:
    """Have the processor load what the next envelope is compared with."""
    if process.uses_mailbox:
        mailbox = mailbox_of(process)
        fetch(mailbox.early)
        mailbox.posted.warm()
    elif process.lone is not None:
        lone: Envelope = process.lone
        fetch(lone)
        lone.warm()


def _pair(process: Process, message: Message, receive: Receive) -> bool:
    """Match the lone envelope with a newcomer, if that leaves neither."""
    if receive.kind == PEEK or not receive.matches(message.context, message.source, message.tag):
        return False
    process.lone = None
    assert message.carrier is not None
    message.carrier.match(message, receive)
    return True


def _leave_if_empty(process: Process) -> None:
    mailbox = mailbox_of(process)
    if mailbox.posted.is_empty() and mailbox.early.is_empty():
        process.uses_mailbox = type(mailbox) is not Mailbox  # a checker's must see everything

# cython: boundscheck=False, wraparound=False
"""MPI's matching rules: the oldest receive takes the oldest message that fits it."""

from dryrank.engine.actors import Process
from dryrank.engine.backlog import Backlog
from dryrank.engine.messages import PEEK, Envelope, Message, Receive

LONGEST_SCAN = 16


class Line:
    """Envelopes in order of coming.

    Nearly every search ends within the first few, and a scan is the quickest way there. Once a
    search has to go further, the envelopes move to a `Backlog` until it empties.
    """

    def __init__(self) -> None:
        self.items: list[Envelope | None] = []
        self.head = 0
        self.tail = 0
        self.backlog: Backlog | None = None

    def append(self, envelope: Envelope) -> None:
        if self.backlog is not None:
            self.backlog.add(envelope)
            return
        if self.tail == len(self.items):
            if 2 * self.head > self.tail:
                del self.items[: self.head]
                self.tail -= self.head
                self.head = 0
            self.items.append(envelope)
        else:
            self.items[self.tail] = envelope
        self.tail += 1

    def find(self, context: int, source: int, tag: int, remove: bool) -> Envelope | None:
        """The oldest envelope that matches."""
        if self.backlog is None:
            for at in range(self.head, min(self.tail, self.head + LONGEST_SCAN)):
                envelope = self.items[at]
                assert envelope is not None
                if envelope.matches(context, source, tag):
                    if remove:
                        self._remove_at(at)
                    return envelope
            if self.tail - self.head <= LONGEST_SCAN:
                return None
        envelope = self._index().oldest(context, source, tag)
        if remove and envelope is not None:
            self.discard(envelope)
        return envelope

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
        return [envelope for envelope in self.items if envelope is not None]

    def _remove_at(self, at: int) -> None:
        while at > self.head:
            self.items[at] = self.items[at - 1]
            at -= 1
        self.items[at] = None
        self.head += 1
        if self.head == self.tail:
            self.head = self.tail = 0

    def _index(self) -> Backlog:
        if self.backlog is None:
            self.backlog = Backlog(self.contents())
            self.items = []
            self.head = self.tail = 0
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
    mailbox: Mailbox = process.mailbox
    return mailbox

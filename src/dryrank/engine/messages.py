"""The two ends of a message. The engine moves only sizes; subclasses carry the data."""

from math import inf

from dryrank.engine.actors import Operation, Process

ANY = -1  # any negative source or tag is a wildcard

# Send modes
STANDARD = 0  # eager or rendezvous, by size
BUFFERED = 1  # always eager, and complete at once
SYNCHRONOUS = 2  # complete only once it is matched
DIRECT = 3  # never matched: complete when it has left, and `arrived` tells when it lands

# Kinds of receive
TAKE = 0
PEEK = 1  # a probe: completes on the envelope, and leaves the message where it is
CLAIM = 2  # a matched probe: completes on the envelope, and keeps the message for `collect`


class Envelope(Operation):
    """What matching looks at. `source` is the sender's rank within `context`."""

    def address(self, owner: Process, context: int, source: int, tag: int) -> None:
        self.reset(owner)
        self.context = context
        self.source = source
        self.tag = tag
        self.posted = 0.0
        self.cancelled = False
        self.next: Envelope | None = None  # in its mailbox

    def matches(self, context: int, source: int, tag: int) -> bool:
        return (
            self.context == context
            and (self.source == source or self.source < 0 or source < 0)
            and (self.tag == tag or self.tag < 0 or tag < 0)
        )


class Carrier:
    """What a message in flight asks of its network."""

    def anticipate(self, message: "Message") -> bool:
        """`warm`, for the message's next stage."""
        return False

    def anticipate_further(self, message: "Message") -> None:
        """`warm_further`, likewise."""

    def advance(self, message: "Message") -> None:
        raise NotImplementedError

    def match(self, message: "Message", receive: "Receive") -> None:
        raise NotImplementedError


class Message(Envelope):
    """A send: complete when its owner may reuse the buffer.

    Compiled, `Message.__new__` and then `fill` builds one without boxing the arguments.
    """

    def __init__(
        self,
        owner: Process,
        target: Process,
        context: int,
        source: int,
        tag: int,
        size: int,
        mode: int = STANDARD,
    ) -> None:
        self.fill(owner, target, context, source, tag, size, mode)

    def fill(
        self,
        owner: Process,
        target: Process,
        context: int,
        source: int,
        tag: int,
        size: int,
        mode: int,
    ) -> None:
        self.address(owner, context, source, tag)
        self.target = target
        self.size = size
        self.mode = mode
        self.eager = True
        self.awaits_receipt = False  # whether it is eager, yet complete only on its target's word
        self.scale = 1.0  # multiplies all its costs
        self.announced = 0.0  # when its envelope came
        self.hidden = False  # whether no wildcard or probe can see when its envelope comes
        self.stage = 0
        self.latency = 0.0
        self.arrival = -1.0  # of the last byte; negative until known
        self.receive: Receive | None = None  # from the match until the arrival
        self.carrier: Carrier | None = None

    def fire(self) -> None:
        assert self.carrier is not None
        self.carrier.advance(self)

    def fires_anywhere(self) -> bool:
        return True

    def warm(self) -> bool:
        return self.carrier is not None and self.carrier.anticipate(self)

    def warm_further(self) -> None:
        if self.carrier is not None:
            self.carrier.anticipate_further(self)

    def warm_data(self) -> None:
        """`warm`, for whatever a subclass carries."""

    def arrived(self, time: float) -> None:
        """Hear when the last byte lands, which can be later than now."""


class Receive(Envelope):
    """A receive or a probe: complete when `message` has arrived."""

    def __init__(
        self, owner: Process, context: int, source: int, tag: int, kind: int = TAKE
    ) -> None:
        self.fill(owner, context, source, tag, kind)

    def fill(self, owner: Process, context: int, source: int, tag: int, kind: int) -> None:
        self.address(owner, context, source, tag)
        self.kind = kind
        self.attended = inf  # when its library last looked for envelopes before it was posted
        self.message: Message | None = None

    def accept(self, message: Message) -> None:
        """Take the data. Called at the match, so before a rendezvous send completes."""

"""The send protocols. A subclass says how long bytes take; this says when they may move."""

from dryrank.engine.actors import Actor, Operation, Process
from dryrank.engine.cache import fetch
from dryrank.engine.chooser import Chooser
from dryrank.engine.events import Event, EventQueue
from dryrank.engine.mailbox import arrive, mailbox_of, post, warm_mail
from dryrank.engine.messages import (
    BUFFERED,
    DIRECT,
    STANDARD,
    SYNCHRONOUS,
    TAKE,
    Carrier,
    Envelope,
    Message,
    Receive,
)
from dryrank.engine.observer import Observer
from dryrank.engine.progress import progress_of
from dryrank.engine.spares import Spares
from dryrank.machine.platform import Platform

# What a message does when it next fires
DEPART = 0
ANNOUNCE = 1
GRANT = 2  # a rendezvous is matched, once the receiver's library sees it
MOVE = 3


class Push(Event):
    """Bytes that only their sender's library can move."""

    def __init__(self, network: "Network", message: Message) -> None:
        self.network = network
        self.message = message

    def fire(self) -> None:
        message, progress = self.message, progress_of(self.message.owner)
        if progress is None or progress.allows(message, self):
            if message.receive is not None:
                message.receive.begun = max(message.receive.begun, message.begun)
            self.network.move(message)


class Receipt(Event):
    """The target's word that it has taken an eager message in."""

    def __init__(self, network: "Network", message: Message, is_seen: bool) -> None:
        self.network = network
        self.message = message
        self.is_seen = is_seen

    def fire(self) -> None:
        message, progress = self.message, progress_of(self.message.target)
        is_answered = self.is_seen or progress is None or progress.allows(message, self)
        if is_answered and not message.done:
            message.complete(self.network.queue.now + message.latency)


class Network(Carrier):
    """Carries a message's envelope and its bytes separately.

    Envelopes between two processes never overtake, whatever happens to the bytes, which is MPI's
    ordering rule. Eager bytes leave with the envelope; rendezvous bytes wait for the match.
    """

    def __init__(
        self,
        platform: Platform,
        queue: EventQueue,
        observer: Observer | None,
        chooser: Chooser | None,
    ) -> None:
        self.platform = platform
        self.queue = queue
        self.observer = observer
        self.chooser = chooser
        self.ts = platform.ts
        self.receive_overhead = platform.receive_overhead
        local = platform.local_overhead
        self.local_ts = self.ts if local is None else local
        self.local_receive_overhead = self.receive_overhead if local is None else local
        self.copy = platform.copy
        self.call_overhead = platform.call_overhead
        self.combine = platform.combine
        self.eager_limit = platform.eager_limit
        self.handshake = platform.handshake
        self.holds_sender = platform.holds_sender or not platform.offload
        self.eager_ssend = platform.eager_ssend
        self.inject_limit = platform.inject_limit
        self.needs_calls = platform.progress == "calls"
        self.fetch_limit = platform.fetch_limit
        self.single_copy = platform.single_copy
        self.local_tw = platform.local_tw
        self.spare_receives = Spares()
        self.spare_messages = Spares()
        self.messages = 0
        self.bytes = 0

    def latency(self, message: Message) -> float:
        """How long the message's first byte travels."""
        raise NotImplementedError

    def move(self, message: Message) -> None:
        """Start the bytes now, and call `moved` when the last has left."""
        raise NotImplementedError

    def channel_loads(self) -> dict[int, int]:
        """Bytes carried so far, by channel of the topology."""
        return {}

    def new_message(self) -> Message:
        """A message to `fill`."""
        if not self.spare_messages.count:
            return Message.__new__(Message)
        spare: Message = self.spare_messages.take()
        return spare

    def new_receive(self) -> Receive:
        if not self.spare_receives.count:
            return Receive.__new__(Receive)
        spare: Receive = self.spare_receives.take()
        return spare

    def recycle(self, completed: Operation) -> None:
        """Keep a plain receive and its message, which the caller has done with, for reuse.

        Making and freeing them is a third of their cost. An observer may still hold them.
        """
        if type(completed) is Receive and self.observer is None:
            receive: Receive = completed
            assert receive.message is not None
            self.spare_receives.keep(receive)
            if receive.message.done:
                self.spare_messages.keep(receive.message)

    def occupy(self, actor: Actor, seconds: float) -> Operation | None:
        """Keep the actor's processor busy.

        Either advance its clock, or return an operation that it must wait for. `send` and
        `receive` likewise.
        """
        actor.clock += seconds
        return None

    def send(self, actor: Actor, message: Message) -> Operation | None:
        self.admit(actor, message)
        actor.clock += self.overhead(message)
        self.queue.schedule(message, actor.clock)
        if self.leaves_at_once(message):
            message.complete(actor.clock)
        return None

    def overhead(self, message: Message) -> float:
        """How long the sender is busy before the message departs."""
        ts = self.local_ts if message.owner.node == message.target.node else self.ts
        return (ts + message.size * self.copy if message.eager else ts) * message.scale

    def leaves_at_once(self, message: Message) -> bool:
        """Whether the send is complete as soon as it departs."""
        return message.mode == BUFFERED or (
            message.eager
            and message.mode == STANDARD
            and not (self.holds_sender or message.awaits_receipt)
        )

    def admit(self, actor: Actor, message: Message) -> None:
        """Choose the message's protocol, and count it."""
        self._count(message, actor.clock)
        if message.mode == STANDARD:
            message.eager = message.size <= self.eager_limit
            if self.chooser is not None:
                message.eager = self.chooser.is_eager(message, message.eager)
            if message.size > self.inject_limit and message.owner.node != message.target.node:
                message.awaits_receipt = message.eager
        elif message.mode == SYNCHRONOUS:
            message.eager = self.eager_ssend and message.size <= self.eager_limit
            message.awaits_receipt = message.eager
        if self.observer is not None:
            self.observer.sending(actor, message)

    def reply(self, message: Message, time: float) -> None:
        """Send a `DIRECT` message from the hardware alone, at no cost to its owner."""
        self._count(message, time)
        if self.observer is not None:
            self.observer.replying(message)
        self.queue.schedule(message, time)

    def receive(self, actor: Actor, receive: Receive, time: float) -> Operation | None:
        """Post a receive.

        It joins the mailbox at once, even if `time` is ahead of the engine: envelopes come in
        order of time, so it gets the same message either way.
        """
        receive.posted = time
        if self.observer is not None:
            self.observer.receiving(actor, receive)
        post(receive)
        return None

    def collect(self, actor: Actor, receive: Receive, message: Message) -> None:
        """Receive a message that a matched probe has claimed."""
        receive.posted = actor.clock
        if self.observer is not None:
            self.observer.receiving(actor, receive)
        self.match(message, receive)

    def cancel(self, envelope: Envelope, time: float) -> bool:
        """Cancel a receive, or a send that has been announced, unless it has been matched."""
        holder: Process = envelope.target if isinstance(envelope, Message) else envelope.owner
        if not mailbox_of(holder).withdraw(envelope):
            return False
        envelope.cancelled = True
        if not envelope.done:
            envelope.complete(time)
        return True

    def anticipate(self, message: Message) -> bool:
        if message.hidden:  # a collective's has too little state to repay it
            return False
        fetch(message.target)
        if message.stage != ANNOUNCE:
            fetch(message.owner)
            return False
        message.warm_data()
        return True

    def anticipate_further(self, message: Message) -> None:
        if message.stage == ANNOUNCE:
            warm_mail(message.target)

    def advance(self, message: Message) -> None:
        if message.stage == DEPART:
            self.depart(message)
        elif message.stage == ANNOUNCE:
            self.announce(message)
        elif message.stage == MOVE:
            self.move(message)
        else:
            self._grant_when_seen(message)

    def announce(self, message: Message) -> None:
        message.announced = self.queue.now
        arrive(message)
        message.target.arrivals += 1
        if message.target.dozers is not None:
            message.target.nudge(self.queue.now)

    def match(self, message: Message, receive: Receive) -> None:
        receive.message = message
        receive.begun = message.begun
        if self.observer is not None:
            self.observer.matched(message, receive)
        time = max(self.queue.now, receive.posted)
        if receive.kind != TAKE:
            receive.complete(time)
            return
        receive.accept(message)
        if message.arrival >= 0:
            self.deliver(message, receive)
            return
        message.receive = receive
        if not message.eager:
            message.begun = max(message.begun, receive.posted)
            if receive.attended >= message.announced or not self._is_rendezvous(message):
                self._grant(message, time)
            else:
                message.stage = GRANT
                self.queue.schedule(message, time)

    def left(self, message: Message) -> None:
        """The last byte has left the sender now."""
        if not (message.done or message.awaits_receipt):
            message.complete(self.queue.now)

    def moved(self, message: Message, arrival: float) -> None:
        """The last byte has left now, and lands at `arrival`."""
        message.arrival = arrival
        self.left(message)
        if message.awaits_receipt and message.mode == STANDARD:
            self.queue.schedule(Receipt(self, message, False), arrival)
        message.arrived(arrival)
        receive = message.receive
        if receive is not None:
            message.receive = None
            self.deliver(message, receive)

    def deliver(self, message: Message, receive: Receive) -> None:
        time = max(message.arrival, receive.posted, self.queue.now)
        if message.awaits_receipt and message.mode == SYNCHRONOUS:
            message.begun = max(message.begun, receive.posted)
            self.queue.schedule(Receipt(self, message, receive.attended >= message.arrival), time)
        target = receive.owner
        local = message.owner.node == target.node
        overhead = self.local_receive_overhead if local else self.receive_overhead
        if overhead and message.owner is not target:
            time = target.receiver_free = max(time, target.receiver_free) + overhead * message.scale
        receive.complete(time)

    def depart(self, message: Message) -> None:
        """Send the envelope now, and the bytes too if they are eager."""
        message.latency = self.latency(message) * message.scale
        is_open = not message.done or message.mode == BUFFERED
        if self.needs_calls and message.eager and is_open and self._needs_sender(message):
            Push(self, message).fire()
        elif message.eager:
            self.move(message)
        if message.mode == DIRECT:
            return
        if message.hidden and message.eager:
            self.announce(message)
            return
        sender = message.owner
        if message.eager or self.handshake:
            time = max(self.queue.now + message.latency, sender.last_hurried_envelope)
        else:
            # A free handshake takes no time, but it may not pass the envelopes before it.
            time = sender.last_hurried_envelope = max(self.queue.now, sender.last_envelope)
        sender.last_envelope = max(sender.last_envelope, time)
        message.stage = ANNOUNCE
        self.queue.schedule(message, time)

    def _is_rendezvous(self, message: Message) -> bool:
        """Whether the library chose so, and not a checker or a lack of room."""
        return message.size > self.eager_limit or message.mode == SYNCHRONOUS

    def _needs_sender(self, message: Message) -> bool:
        """Otherwise the receiver fetches the bytes, or the system takes them at once."""
        if message.owner.node != message.target.node:
            return message.size > self.fetch_limit and message.mode != DIRECT
        return not (self.single_copy or message.size <= self.eager_limit)

    def _grant(self, message: Message, time: float) -> None:
        """Let a matched rendezvous move."""
        if self.handshake:
            time += message.latency
        if self.needs_calls and self._needs_sender(message):
            self.queue.schedule(Push(self, message), time)
        else:
            message.stage = MOVE
            self.queue.schedule(message, time)

    def _grant_when_seen(self, message: Message) -> None:
        progress = progress_of(message.target)
        if progress is not None and not progress.allows(message, message):
            return
        self._grant(message, self.queue.now)
        if progress is not None and self.single_copy and message.owner.node == message.target.node:
            overheads = 2 * message.latency + self.local_ts + self.local_receive_overhead
            progress.occupy(overheads + message.size * self.local_tw)

    def _count(self, message: Message, time: float) -> None:
        message.carrier = self
        message.posted = message.begun = time
        self.messages += 1
        self.bytes += message.size

"""Withdrawing a send or a receive that has not been matched."""

from typing import Any

from dryrank.engine.events import Event
from dryrank.engine.messages import Envelope, Message
from dryrank.engine.task import Task

SHORTEST_RETRY = 1e-9


class Recall(Event):
    """Chases a message until it is in its destination's mailbox, or has been taken."""

    def __init__(self, task: Task, message: Any) -> None:
        self.network = task.network
        self.message = message
        self.delay = max(task.network.ts, SHORTEST_RETRY)

    def fire(self) -> None:
        message, queue = self.message, self.network.queue
        if not (message.taken or message.done or self.network.cancel(message, queue.now)):
            queue.schedule(self, queue.now + self.delay)
            self.delay *= 2


def cancel(task: Task, envelope: Envelope) -> None:
    """A message that was sent eagerly is beyond recall."""
    task.sync()
    if not isinstance(envelope, Message):
        task.network.cancel(envelope, task.clock)
    elif not envelope.eager:
        Recall(task, envelope).fire()

"""Replay a schedule or a recording, and say what was left undone."""

from collections.abc import Callable, Sequence

from dryrank import wording
from dryrank.engine.actors import Operation, Process
from dryrank.engine.engine import Engine
from dryrank.engine.garbage import no_garbage_collection
from dryrank.engine.mailbox import mailbox_of
from dryrank.engine.messages import Message, Receive
from dryrank.engine.result import Finding, Place, Result
from dryrank.models.replay.goal import Goal
from dryrank.models.replay.performer import Performer
from dryrank.models.replay.player import Player
from dryrank.models.replay.recording import Recording

MOST_PLACES = 4


def replay(source: Goal | Recording, engine: Engine) -> Result:
    for _ in range(source.ranks):
        engine.add(Process())
    with engine, no_garbage_collection():
        if isinstance(source, Goal):
            player = Player(source, engine)
            engine.run()
            result = engine.result()
            if player.unfinished:
                result.outcome = "deadlock"

            def place_of(operation: Operation) -> Place:
                return Place(source.file, source.line(operation.label >> 1))

            result.findings = _leftovers(engine, result, place_of)
        else:
            performer = Performer(source, engine)
            engine.run()
            result = engine.result()
            result.findings = _leftovers(engine, result, performer.place_of)
    return result


def _leftovers(
    engine: Engine, result: Result, place_of: Callable[[Operation], Place]
) -> list[Finding]:
    mailboxes = [mailbox_of(process) for process in engine.processes]
    messages = [message for mailbox in mailboxes for message in mailbox.messages()]
    receives = [receive for mailbox in mailboxes for receive in mailbox.receives()]
    ends: Sequence[Message | Receive] = messages
    if result.outcome == "deadlock":
        ends = [*receives, *(message for message in messages if not message.done)]
        kind, message = "deadlock", f"{wording.count(len(ends), 'operation')} can never complete"
    else:
        kind, message = "unmatched-message", f"{wording.count(len(ends), 'message')} never received"
    if not ends:
        return []
    shown = ends[:MOST_PLACES]
    return [
        Finding(
            kind=kind,
            severity="error",
            message=message,
            ranks=sorted({end.owner.rank for end in ends}),
            places=[place_of(end) for end in shown],
            remarks=[_remark(end) for end in shown],
        )
    ]


def _remark(end: Message | Receive) -> str:
    if isinstance(end, Message):
        return f"rank {end.owner.rank} sends to rank {end.target.rank}"
    source = "any rank" if end.source < 0 else f"rank {end.source}"
    return f"rank {end.owner.rank} waits for {source}"

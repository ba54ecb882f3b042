"""Ranks that disagree about a collective call end the run, before anyone gets a wrong answer."""

from typing import TYPE_CHECKING, NoReturn

from dryrank import wording
from dryrank.engine.result import Finding, Place
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.context import Endpoint
from dryrank.mpi.errors import error
from dryrank.mpi.state import abort, current
from dryrank.runtime.places import user_line

if TYPE_CHECKING:
    from dryrank.mpi.collective.meeting import Call

LONGEST_VALUE = 60  # characters of an argument that are shown


def of_operation(first: "Call", second: "Call") -> NoReturn:
    _differ(
        first,
        f"calls {first.name}",
        second,
        f"calls {second.name}",
        why="Collective calls are matched by their order on the communicator, not by their names.",
        cure="make every rank of the communicator call the same collectives in the same order",
    )


def of_root(first: "Call", second: "Call") -> NoReturn:
    _differ(
        first,
        f"calls {first.name} with root {_root(first)}",
        second,
        f"calls it with root {_root(second)}",
        why="The root is the one rank that the data comes from or goes to, so all must name it.",
        cure="pass the same root on every rank",
    )


def check_operators(first: "Call", second: "Call") -> None:
    """Each rank makes its own operators, so those cannot be told apart."""
    one, other = first.operator, second.operator
    if one is None or other is None or (one.function and other.function):
        return
    _differ(
        first,
        f"calls {first.name} with {one.name}",
        second,
        f"calls it with {other.name}",
        why="Each rank would combine a different part of the data with its own operator.",
        cure="pass the same op on every rank",
    )


def of_terms(first: "Call", second: "Call") -> NoReturn:
    name = next(name for name, value in first.terms.items() if second.terms[name] != value)
    _differ(
        first,
        f"calls {first.name} with {name}={_brief(first.terms[name])}",
        second,
        f"calls it with {name}={_brief(second.terms[name])}",
        why="The argument describes the whole communicator, not one rank's part.",
        cure=f"pass the same {name} on every rank",
    )


def of_edges(end: Endpoint, dispute: str) -> NoReturn:
    place = user_line()
    _end_run(
        Finding(
            kind="collective-mismatch",
            severity="error",
            message=f"a neighbourhood collective is called on a graph in which {dispute}",
            ranks=[end.context.group.process(end.rank)],
            places=[] if place is None else [place],
            why="What is sent along that edge is never received, or what is expected never sent.",
            cure="list every edge at both of its ends, as many times at each",
        )
    )


def check_blocks(sender: "Call", sent: Buffer, receiver: "Call", expected: Buffer) -> None:
    """Compare a block with the room that its receiver has for it."""
    sends = f"sends {sent.signature()} in {sender.name}"
    _check_data(sender, sent, sends, receiver, expected, f"expects {expected.signature()} from it")


def check_vectors(first: "Call", one: Buffer, second: "Call", other: Buffer) -> None:
    """Compare two ranks' data in a reduction."""
    passes = f"passes {one.signature()} to {first.name}"
    _check_data(first, one, passes, second, other, f"passes {other.signature()}")


def refuse_alias(sent: Buffer, received: Buffer) -> None:
    """Raise if two buffers in one object are the same bytes."""
    if sent.nbytes and sent.dense and received.dense and sent.ranges() == received.ranges():
        detail = "the send and receive buffers are the same memory: pass MPI.IN_PLACE instead"
        raise error(c.ERR_BUFFER, detail)


def _check_data(
    first: "Call", one: Buffer, does: str, second: "Call", other: Buffer, but: str
) -> None:
    if not other.signature().accepts(one.signature()):
        why = "MPI moves bytes and converts nothing, so these would be read as the wrong type."
        cure = "give the arrays the same dtype, or name the same datatype, on every rank"
        _differ(first, does, second, but, why, cure, "type-mismatch")
    if one.nbytes != other.nbytes:
        why = "In a collective call the amount sent must be exactly the amount expected."
        cure = (
            "make the counts agree; blocks that differ in size need a vector call such as Gatherv"
        )
        _differ(first, does, second, but, why, cure)


def _differ(
    first: "Call",
    does: str,
    second: "Call",
    but: str,
    why: str,
    cure: str,
    kind: str = "collective-mismatch",
) -> NoReturn:
    one, other = wording.ranks([_process(first)]), wording.ranks([_process(second)])
    located = [(_place(first), f"{one} {does}"), (_place(second), f"{other} {but}")]
    _end_run(
        Finding(
            kind=kind,
            severity="error",
            message=f"{one} {does}, but {other} {but}",
            ranks=sorted({_process(first), _process(second)}),
            places=[place for place, _ in located if place is not None],
            remarks=[remark for place, remark in located if place is not None],
            why=why,
            cure=cure,
        )
    )


def _end_run(finding: Finding) -> NoReturn:
    abort(1, finding.message, finding.kind, finding)


def _place(call: "Call") -> Place | None:
    return call.place or (user_line() if _process(call) == current().number else None)


def _process(call: "Call") -> int:
    return call.end.context.group.process(call.end.rank)


def _root(call: "Call") -> str:
    context = call.end.context
    if context.remote is not None and call.at_root:
        return "MPI.ROOT"
    return str(context.peers.rank_of(call.root))


def _brief(value: object) -> str:
    text = str(value)
    return text if len(text) <= LONGEST_VALUE else text[:LONGEST_VALUE] + "…"

"""The collective behind every new communicator, window and file: all put in, one decides."""

from collections.abc import Callable
from typing import Any, TypeVar

from dryrank.collectives.selection import build
from dryrank.collectives.shape import Shape
from dryrank.engine.actors import Operation
from dryrank.mpi.collective.meeting import Call, Meeting
from dryrank.mpi.context import Endpoint
from dryrank.mpi.state import running, universe

T = TypeVar("T")

WORD = 8  # bytes that a library reduces to settle a question


class Agreement(Call):
    def __init__(
        self, end: Endpoint, name: str, value: Any, decide: Callable[[list[Any]], Any], nbytes: int
    ) -> None:
        super().__init__(end, "allgather" if nbytes else "allreduce")
        self.name = name
        self.value = value
        self.decide = decide
        self.nbytes = nbytes or WORD
        self.decision: Any = None

    def plan(self, meeting: Meeting) -> None:
        table = meeting.table
        if self.operation == "allgather":
            # Whatever the machine's rule for data, p log p messages are all that this may take.
            shape = Shape(table.size, size=self.nbytes)
            meeting.algorithm = build("allgather", "bruck", shape, universe().platform)
        else:
            meeting.algorithm = table.kept_algorithm("allreduce", size=WORD, blocking=self.blocking)

    def deposit(self, meeting: Meeting) -> None:
        meeting.deposits[self.seat] = self.value

    def take(self, meeting: Meeting) -> None:
        if meeting.shared is None:
            meeting.shared = (self.decide(meeting.deposits),)
        self.decision = meeting.shared[0]

    def conclude(self) -> Any:
        self.finish()
        return self.decision


def agree(
    end: Endpoint,
    name: str,
    value: Any,
    decide: Callable[[list[Any]], T],
    nbytes: int = 0,
    terms: dict[str, object] | None = None,
) -> T:
    """Return to every rank the one result of `decide` on all the ranks' values.

    The values come in rank order; on an intercommunicator, the first group's and then the
    second's. It takes as long as an all-gather of `nbytes` from each, or with none a small
    all-reduce. `terms` are the arguments, by name, that every rank must pass alike. `decide` runs
    in one of the ranks, and must not wait.
    """
    agreement = Agreement(end, name, value, decide, nbytes)
    agreement.terms = terms
    agreement.run()
    decision: T = agreement.decision
    return decision


def start_agreement(
    end: Endpoint, name: str, value: Any, decide: Callable[[list[Any]], T], nbytes: int = 0
) -> tuple[Operation, Callable[[], T]]:
    """Begin `agree`: return what to wait for, and a function to call once for the result."""
    agreement = Agreement(end, name, value, decide, nbytes)
    agreement.blocking = False
    return agreement.start(running()), agreement.conclude


def barrier(end: Endpoint, name: str) -> None:
    """A barrier that reports show under another call's name."""
    call = Call(end, "barrier")
    call.name = name
    call.run()

"""What is remembered of an access to window memory, and when two of them race."""

from dataclasses import dataclass, field
from typing import NamedTuple

from dryrank.engine.result import Place
from dryrank.faults.races.clocks import NOTHING, Stamp, Strand, Vector
from dryrank.mpi.onesided.locks import EVERY_RANK


class Use(NamedTuple):
    """Who touches memory, where in the program, and how."""

    rank: int
    place: Place | None
    call: str  # of MPI; empty for the program's own load or store
    writes: bool


class Atomic(NamedTuple):
    """How an accumulate treats its target."""

    element: object  # equal for the same basic type on the same boundaries
    operator: object  # None for NO_OP
    in_order: bool  # with its origin's other accumulates


class Lock(NamedTuple):
    window: int
    target: int
    exclusive: bool

    def excludes(self, other: "Lock") -> bool:
        return (
            self.window == other.window
            and (self.exclusive or other.exclusive)
            and (self.target == other.target or EVERY_RANK in (self.target, other.target))
        )


@dataclass(eq=False, slots=True)
class Section:
    """The time for which a rank holds a lock."""

    lock: Lock
    opened: Stamp
    closed: Vector = field(default_factory=lambda: NOTHING)


class Completion(list[Stamp]):
    """The moments at which accesses were known to be over. It is empty while they are pending."""

    __slots__ = ("hint",)
    hint: str  # the last call that might be taken to have completed them, and has not

    def __init__(self, *stamps: Stamp) -> None:
        super().__init__(stamps)
        self.hint = ""


@dataclass(eq=False, slots=True)
class Record:
    use: Use
    remote: bool  # whether this is the target of a one-sided call
    atomic: Atomic | None
    sections: tuple[Section, ...]
    began: Stamp
    known: Vector  # to its strand, then
    completion: Completion
    role: object = field(init=False)  # a strand's later record replaces one with the same role

    def __post_init__(self) -> None:
        locks = [section.lock for section in self.sections]
        self.role = self.began.strand, self.use.writes, self.remote, self.atomic, locks

    def precedes(self, strand: Strand) -> bool:
        return any(map(strand.follows, self.completion))

    def conflicts(self, later: "Record") -> bool:
        """Whether the two need to be kept apart, given that they share a byte."""
        if not (self.use.writes or later.use.writes):
            return False
        same_rank = self.use.rank == later.use.rank
        if not (self.remote or later.remote):
            return not same_rank
        one, other = self.atomic, later.atomic
        if one is None or other is None or one.element != other.element:
            return True
        if one.operator is other.operator or one.operator is None or other.operator is None:
            return False
        return not (same_rank and one.in_order)

    def shield(self, later: "Record") -> Section | None:
        """The section that held all of this access, under a lock that keeps the later one out."""
        for section in self.sections:
            for other in later.sections:
                if section.lock.excludes(other.lock) and any(
                    stamp.within(section.closed) for stamp in self.completion
                ):
                    return section
        return None

    def hides(self, earlier: "Record", strand: Strand) -> bool:
        """Whether whatever races with the earlier access from now on races with this one too."""
        if self.role == earlier.role:
            return True
        plain_write = self.use.writes and self.atomic is None and not self.sections
        return plain_write and earlier.precedes(strand)

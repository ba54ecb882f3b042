"""A time-independent trace: each rank's MPI calls in order, with sizes but no times."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from dryrank.engine.result import Place


class Work(NamedTuple):
    flops: float = 0.0
    sleep: float = 0.0


class Send(NamedTuple):
    target: int
    tag: int
    size: int
    mode: int


class Recv(NamedTuple):
    source: int
    tag: int


class Exchange(NamedTuple):
    """Sends and receives that are posted together."""

    ends: Sequence[Send | Recv]
    blocking: bool


class Wait(NamedTuple):
    """For the oldest request with this source, target and tag, or else for all."""

    request: tuple[int, int, int] | None = None
    blocking: bool = True


class Collective(NamedTuple):
    """What a collective's `Shape` and `Part` need; sizes are in bytes."""

    operation: str
    root: int = 0
    size: int = 0
    elements: int | None = None
    sizes: Sequence[int] | None = None
    sends: Sequence[int] = ()
    receives: Sequence[int] = ()


Action = Work | Exchange | Wait | Collective


@dataclass(frozen=True)
class Recording:
    actions: list[list[tuple[Action, Place]]]  # by rank

    @property
    def ranks(self) -> int:
        return len(self.actions)

"""What a textbook model yields."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dryrank.engine.result import Result
from dryrank.models.workers import Stint

MOST_RANKS = 65_536
MOST_MESSAGES = 1_000_000


class Study(NamedTuple):
    result: Result
    figures: dict[str, Any]  # as in the JSON
    stints: Sequence[Stint] = ()
    in_seconds: bool = False

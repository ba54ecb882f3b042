"""What the two ways to run ranks have in common."""

import time
from collections.abc import Callable, Hashable, Sequence
from contextlib import ExitStack
from math import inf
from time import monotonic  # bound now, because during a run the module's clocks are virtual
from typing import Any, NamedTuple, NoReturn

from greenlet import getcurrent

from dryrank.engine.engine import Engine
from dryrank.engine.task import Killed, Task, running
from dryrank.mpi.state import Job, Universe
from dryrank.ranks.failure import Failure
from dryrank.ranks.memory.target import Peaks
from dryrank.ranks.monitor import Monitor
from dryrank.ranks.program import Application
from dryrank.ranks.remarks import Remarks
from dryrank.ranks.signals import TimeUp
from dryrank.ranks.timing.node import Node
from dryrank.ranks.timing.samples import Samples
from dryrank.ranks.timing.steady import Steady
from dryrank.ranks.waiting.judge import Judge, Patience
from dryrank.source.rewrites import Rewrite


class Options(NamedTuple):
    compute: float = 0.0  # multiplies measured CPU time; 0 leaves it out
    seed: int = 0
    isolation: str = "shared"  # or "process"
    rewrites: Sequence[Rewrite] = ()  # of each of the user's files
    patience: Patience = Patience()
    progress: Callable[[Engine], None] | None = None  # called now and then while ranks compute
    on_failure: Callable[[int, Failure], None] | None = None  # called as soon as a rank raises
    samples: Samples | None = None  # takes those of the lines at which ranks compute
    steady: Steady | None = None  # says what bursts are charged, in place of the meter's own
    stop_after: float = inf  # seconds of this computer's
    jobs: int | None = 1  # processes that compute at once; None for as many as do no harm
    vouched: frozenset[str] | None = None  # the files that `auto` has read, if it chose to share
    monitor: Monitor | None = None  # a check's, for ranks that are processes


class Ranks(ExitStack):
    """Start jobs inside a `with` block. Leaving it ends the ranks that still wait."""

    judge: Judge

    def __init__(self, engine: Engine, options: Options) -> None:
        super().__init__()
        self.engine = engine
        self.options = options
        self.remarks = Remarks()
        self.epoch = float(int(time.time()))  # whole, so that differences round alike in each run
        self.blocks: dict[Hashable, Any] = {}  # that are sampled
        self.is_closing = False
        self.interruption: KeyboardInterrupt | None = None
        self.node = Node(engine, options.compute)
        self.callback(self.node.files.close)
        self._deadline = monotonic() + options.stop_after
        self._hub = getcurrent()

    def __exit__(self, *exception: Any) -> None:
        self.is_closing = True
        super().__exit__(*exception)

    def start(self, universe: Universe, applications: Sequence[Application], at: float) -> Job:
        raise NotImplementedError

    def peaks(self, in_full: bool) -> Peaks:
        """The memory that the ranks have touched so far, or in full all that they allocated."""
        raise NotImplementedError

    def unblock(self) -> bool:
        """No event is left. Say whether some rank can go on all the same."""
        return False

    def stop(self, reason: BaseException) -> NoReturn:
        """End the run. The rank stays where it is, and cannot catch this; a report can place it."""
        if getcurrent() is self._hub or self.is_closing:
            raise reason
        if isinstance(reason, KeyboardInterrupt) and running.task and not running.task.calls:
            self.interruption = reason  # for the charge may pass the turn to the halted engine
            self.engine.halt()
            self.charge_so_far(running.task)
        self._hub.throw(reason)
        raise Killed

    def charge_so_far(self, task: Task) -> None:
        """Put the burst that is under way on the running task's clock."""
        task.enter()

    def stop_if_due(self) -> None:
        """Call it only where nothing of ours is half done."""
        steady = self.options.steady
        is_due = monotonic() >= self._deadline or (steady is not None and steady.is_spent())
        if is_due and not self.is_closing:
            self.stop(TimeUp())

    def failed(self, rank: int, failure: Failure) -> None:
        self.judge.has_failed = True
        if self.options.on_failure is not None:
            self.options.on_failure(rank, failure)

    def show_progress(self) -> None:
        if self.options.progress is not None:
            self.options.progress(self.engine)

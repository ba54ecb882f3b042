"""What the MPI library remembers: for one run, for one job, and for one rank."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, NoReturn, TypeVar

from dryrank.engine.actors import Actor, Operation, Process
from dryrank.engine.cache import fetch
from dryrank.engine.engine import Engine
from dryrank.engine.result import Finding, Place
from dryrank.engine.task import Task
from dryrank.engine.task import running as _running
from dryrank.mpi.context import Context, Endpoint
from dryrank.mpi.guest import Guest
from dryrank.mpi.members import Members, members
from dryrank.mpi.polls import Polls

T = TypeVar("T")


class Command(NamedTuple):
    """A program to spawn, and how many ranks run it."""

    name: str
    args: list[str]
    ranks: int
    directory: str
    search: list[str]  # where to look for it before the PATH


class Abort(NamedTuple):
    """Why a run was ended early. The task still stands at the line that did it."""

    task: Task
    status: int
    reason: str
    kind: str  # of the finding
    finding: Finding | None  # if the caller has more to say than the above


class Universe:
    """One run: the first job, and all that are spawned.

    `start(commands, time)` starts a job for Spawn, or raises InputError or OSError. Faults that
    the run goes on from are added to `findings`.
    """

    def __init__(
        self,
        engine: Engine,
        start: Callable[[Sequence[Command], float], "Job"],
        polls: Polls,
        findings: list[Finding],
    ) -> None:
        self.engine = engine
        self.platform = engine.platform
        self.processes = engine.processes
        self.start = start
        self.polls = polls
        self.findings = findings
        self.jobs: list[Job] = []
        self.aborted: Abort | None = None
        self.interrupted: KeyboardInterrupt | None = None
        self._context_id = 0
        self._owned: dict[type, Any] = {}

    def new_context_id(self) -> int:
        self._context_id += 2
        return self._context_id

    def new_context(self, group: Members) -> Context:
        return Context(self.new_context_id(), group)

    def new_job(self, counts: Sequence[int]) -> "Job":
        """A job of so many ranks for each program, which are the next to be enrolled."""
        *starts, stop = accumulate(counts, initial=len(self.processes))
        self.jobs.append(Job(self.new_context(members(range(starts[0], stop))), starts))
        return self.jobs[-1]

    def adopt(self, instance: object) -> None:
        """Make it the one that `own` returns for its class."""
        self._owned[type(instance)] = instance

    def own(self, kind: type[T]) -> T:
        """Return the run's instance of a class, made on first use."""
        if kind not in self._owned:
            self._owned[kind] = kind()
        instance: T = self._owned[kind]
        return instance


class Job:
    """The processes that share a COMM_WORLD."""

    def __init__(self, world: Context, starts: Sequence[int]) -> None:
        self.world = world
        self.starts = starts  # the first process of each program
        self.parent: Context | None = None  # it leads to whoever spawned it
        self.unfinalized: int = world.size
        self.finalizing: list[Operation] = []

    def count_finalized(self) -> None:
        self.unfinalized -= 1
        if not self.unfinalized:
            self.release()

    def release(self) -> bool:
        """Let the ranks that wait in Finalize go on, and say if there were any."""
        waiting, self.finalizing = self.finalizing, []
        for operation in waiting:
            operation.complete(operation.begun)
        return bool(waiting)

    def application(self, number: int) -> int:
        return bisect_right(self.starts, number) - 1


class Rank(Process):
    """A process with an MPI library in it."""

    def enrol(self, universe: Universe, job: Job, guest: Guest) -> None:
        """Join the engine, as the job's next rank."""
        universe.engine.add(self)
        self.universe = universe
        self.guest = guest
        self.job = job
        self.number = self.rank  # among all the run's processes, whatever the communicator
        self.initialized = False
        self.active = False  # from Init until Finalize
        self.sessions = 0
        self.thread_level = 0
        self.world = Endpoint(job.world, job.world.group.rank_of(self.number), self)
        self.alone: Endpoint | None = None  # its end of COMM_SELF, once it has used that
        self._owned: dict[type, Any] | None = None
        self._latest: Any = None  # of those, since the table leaves the cache between calls

    def warm(self) -> None:
        fetch(self.world)
        fetch(self._latest)

    def own(self, kind: type[T]) -> T:
        """Return this rank's instance of a class, made on first use."""
        if type(self._latest) is not kind:
            if self._owned is None:
                self._owned = {}
            if kind not in self._owned:
                self._owned[kind] = kind()
            self._latest = self._owned[kind]
        instance: T = self._latest
        return instance

    def owned(self, kind: type[T]) -> T | None:
        """Like `own`, but None if it has not been made."""
        return None if self._owned is None else self._owned.get(kind)

    def require_active(self) -> None:
        if not self.active:
            when = "after Finalize" if self.initialized else "before Init"
            abort(1, f"MPI was used {when}", "invalid-argument")


def running() -> Task:
    task = _running.task
    if task is None:
        raise RuntimeError("this mpi4py.MPI is dryrank's, and works only inside a rank")
    return task


def current() -> Rank:
    rank: Any = running().owner
    return rank  # type: ignore[no-any-return]


def place_of(task: Actor) -> Place | None:
    """The line of the user's that a rank's task has reached."""
    rank: Any = task.owner
    return rank.guest.place(task)  # type: ignore[no-any-return]


def universe() -> Universe:
    return current().universe


def observer_of(kind: type[T]) -> T | None:
    """The run's observer, if it has the hooks of a class."""
    observer = running().network.observer
    return observer if observer is not None and isinstance(observer, kind) else None


def abort(
    status: int, reason: str, kind: str = "abort", finding: Finding | None = None
) -> NoReturn:
    """End the run, once the other ranks have caught up with this one."""
    task, run = running(), universe()
    task.enter()
    task.sync()
    run.aborted = Abort(task, status, reason, kind, finding)
    run.engine.halt()
    while True:
        task.sync()

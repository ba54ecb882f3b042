"""One simulation: a machine, its processes, and the loop that fires events in order of time."""

from collections.abc import Callable
from typing import Self

from dryrank.engine.actors import Process
from dryrank.engine.chooser import Chooser
from dryrank.engine.events import EventQueue
from dryrank.engine.meter import Meter
from dryrank.engine.observer import Observer
from dryrank.engine.result import Result
from dryrank.engine.task import Task, running
from dryrank.engine.transfer import network_model
from dryrank.machine.platform import Platform

EVENTS_PER_HEARTBEAT = 1024


class Engine:
    """Add processes, start tasks in them, `run`, and read the `result`.

    Leaving a `with` block unwinds the tasks that still wait.
    """

    def __init__(
        self,
        platform: Platform,
        *,
        meter: Meter | None = None,
        seed: int = 0,
        observer: Observer | None = None,
        chooser: Chooser | None = None,
    ) -> None:
        self.platform = platform
        self.meter = meter
        self.seed = seed
        self.observer = observer
        self.chooser = chooser or Chooser()
        self.queue = EventQueue()
        self.network = network_model(platform)(platform, self.queue, observer, chooser)
        self.processes: list[Process] = []
        self.tasks: dict[Task, None] = {}  # those that have not ended, oldest first
        self.heartbeat: Callable[[], None] | None = None

    def add(self, process: Process) -> Process:
        """Give a process the next rank. Those past the machine's own share its nodes in turn."""
        process.rank = len(self.processes)
        place = process.rank % self.platform.ranks
        process.node = self.platform.node_of[place]
        if self.platform.speed_of is not None:
            process.speed = self.platform.speed_of[place]
        process.mailbox = self.chooser.mailbox(process)
        self.processes.append(process)
        self.queue.processes += 1
        return process

    def spawn(self, process: Process, body: Callable[[], object], start: float = 0.0) -> Task:
        return Task(self, process, body, start)

    def run(self) -> None:
        """Fire events until there are none. Any of `tasks` that remain can never go on."""
        outer_task, outer_process = running.task, running.process
        try:
            # This loop stays interpreted, which gives Python the chance to handle Ctrl-C.
            while not self.queue.halted and self._can_go_on():
                self.queue.fire(EVENTS_PER_HEARTBEAT)
                if self.heartbeat is not None:
                    self.heartbeat()
        finally:
            running.hand_over(outer_process)
            running.task = outer_task

    def _can_go_on(self) -> bool:
        if self.queue.is_empty():
            # What waits only for a call that never comes is late, and no deadlock.
            for process in self.processes:
                if process.progress is not None and process.progress.held:
                    process.progress.serve()
        return not self.queue.is_empty() or self.chooser.unblock()

    def halt(self) -> None:
        """Make `run` return as soon as the running task waits or syncs."""
        self.queue.halted = True

    def result(self) -> Result:
        finish = [process.finish for process in self.processes]
        for task in self.tasks:
            finish[task.owner.rank] = max(finish[task.owner.rank], task.clock)
        result = Result(
            ranks=len(self.processes),
            machine=self.platform.description,
            seed=self.seed,
            finish=finish,
            computing=[process.computing for process in self.processes],
            waiting=[process.waiting for process in self.processes],
            messages=self.network.messages,
            bytes=self.network.bytes,
            outcome="deadlock" if self.tasks else "finished",
        )
        if self.meter is not None and result.time:
            result.spread = self.meter.spread(result.time, sum(result.waiting))
        return result

    def close(self) -> None:
        outer_task, outer_process = running.task, running.process
        self.halt()
        if self.network.observer is not None:
            for task in self.tasks:
                self.network.observer.abandoned(task)
        try:
            while self.tasks:
                for task in list(self.tasks):
                    if not task.done:
                        task.kill()
        finally:
            running.hand_over(outer_process)
            running.task = outer_task
            self.queue.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

"""Starts ranks as processes, and sees to their ends."""

import os
import resource
import signal
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from pkgutil import iter_modules
from typing import Any, Self, cast

from dryrank.engine.engine import Engine
from dryrank.engine.task import Task
from dryrank.engine.task import running as tasks
from dryrank.mpi.state import Abort, Job, Universe, abort, running
from dryrank.ranks.host import usable_cores
from dryrank.ranks.killing import kill_at_once
from dryrank.ranks.launcher_variables import LauncherVariables, hostname
from dryrank.ranks.memory.processes import ProcessWatch
from dryrank.ranks.memory.target import Peaks, least_blamed
from dryrank.ranks.process import activity, calls, library, parent
from dryrank.ranks.process.arena import Arena
from dryrank.ranks.process.attendant import Attendant, Gone
from dryrank.ranks.process.declared import Declared
from dryrank.ranks.process.dispatch import Function
from dryrank.ranks.process.doorbell import Doorbell
from dryrank.ranks.process.guest import ProcessGuest
from dryrank.ranks.process.launcher import Launcher
from dryrank.ranks.process.libmpi import layout, table
from dryrank.ranks.process.linking import links_to_mpi
from dryrank.ranks.process.overlap import LaneTask, Overlap
from dryrank.ranks.process.peaks import ProcessPeaks
from dryrank.ranks.process.probe import ProcessProbe
from dryrank.ranks.process.python.orders import PythonOrders
from dryrank.ranks.process.rank import Lane, ProcessRank
from dryrank.ranks.process.sampling import Rings
from dryrank.ranks.process.server import LaneMeter, Server
from dryrank.ranks.process.streams import Pipes, Streams
from dryrank.ranks.process.system import System
from dryrank.ranks.program import Application, Executable
from dryrank.ranks.ranks import Options, Ranks
from dryrank.ranks.signals import ENDING, Signalled, ending_signals
from dryrank.ranks.timing.interference import Interference
from dryrank.ranks.waiting.judge import Judge

FILES_A_RANK = 3  # with pipes of its own; sharing those, it has one
PASSED_ON = (*ENDING, signal.SIGUSR1, signal.SIGUSR2)


class ProcessRanks(Ranks):
    def __init__(self, engine: Engine, options: Options) -> None:
        library.require_library()
        super().__init__(engine, options)
        jobs = options.jobs or usable_cores()
        is_wary = options.compute and jobs > 1 and not options.jobs
        interference = Interference() if is_wary else None
        self.overlap = Overlap(jobs, options.compute, interference) if jobs > 1 else None
        if options.compute:
            engine.meter = meter = LaneMeter(engine.platform.ranks, options.compute, interference)
            meter.node = self.node
        self.judge = Judge(engine, ProcessProbe(), options.patience)
        self.variables = LauncherVariables(engine.platform)
        self.file_limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        self.shared_pipes: Pipes | None = None
        self.launchers: dict[ProcessRank, Launcher] = {}  # of the ranks that are yet to start
        self.rings = None if options.samples is None else Rings(options.samples)
        self.needs = ProcessPeaks(engine.platform)
        self.has_passed_on = False
        self.early_exit: Abort | None = None  # to blame if others are left waiting

    def __enter__(self) -> Self:
        resource.setrlimit(resource.RLIMIT_NOFILE, (self.file_limits[1],) * 2)
        self.callback(resource.setrlimit, resource.RLIMIT_NOFILE, self.file_limits)
        self.arena, self.doorbell = Arena(), Doorbell(self.engine.processes, self.overlap)
        self.callback(self.arena.close)
        self.callback(self.doorbell.close)
        self.callback(self._close_files)
        self.attendant = Attendant(self, self.doorbell, self._serve)
        self.callback(self.attendant.affinity.release)
        self.memory = ProcessWatch(
            lambda: (rank.space.pid or rank.pid for rank in self.attendant.living())
        )
        self.system = System(self, self.attendant, self.needs, Declared(self, self.arena))
        self.server = Server(_functions(self.system), self.attendant, self.judge)
        self.server.learn_site = self._learn_site
        self.server.rings = self.rings
        if threading.current_thread() is threading.main_thread():
            self.enter_context(ending_signals(self._on_signal, PASSED_ON))
        self.callback(self.engine.close)
        return self

    def start(self, universe: Universe, applications: Sequence[Application], at: float) -> Job:
        library.require_room(list(applications))
        self.attendant.affinity.release()  # or the new parents would inherit it
        launchers = list(map(self._launcher, applications))
        job = universe.new_job([each.ranks for each in applications])
        size = job.world.size
        if FILES_A_RANK * size > library.spare_files() and self.shared_pipes is None:
            self.shared_pipes = Pipes()
            if self.overlap is not None:  # or else nothing would tell whose output is whose
                self.overlap.jobs = 1
            self.doorbell.add_pipes(self.shared_pipes, None)
        slots, length = self.arena.allocate(8 * layout.SLOT_WORDS * size), 8 * layout.SLOT_WORDS
        for application, launcher in zip(applications, launchers, strict=True):
            for _ in range(application.ranks):
                rank, start = ProcessRank(), (len(self.engine.processes) - job.starts[0]) * length
                rank.equip(slots[start : start + length], self.arena.offset_of(slots) + start)
                rank.enrol(universe, job, ProcessGuest(rank, self.server, self.arena))
                rank.name, rank.monitor = launcher.name, self.options.monitor
                rank.waiting = at  # or the time before its start would count as communication
                self.launchers[rank] = launcher
                lane = rank.lane(0, self._serve)
                ready = None if self.overlap is None else self.overlap.ready
                lane.task = LaneTask(self.engine, lane, at, ready)
        return job

    def stop_if_due(self) -> None:
        super().stop_if_due()
        if (refusal := self.memory.look(len(self.engine.processes))) and not self.is_closing:
            self.stop(refusal)

    def unblock(self) -> bool:
        if self.attendant.unblock():
            return True
        if self.early_exit is not None and self.engine.tasks:
            cast(ProcessRank, self.early_exit.task.owner).universe.aborted = self.early_exit
        return False

    def peaks(self, in_full: bool) -> Peaks:
        for rank in self.attendant.living():
            self.needs.look(rank)
        return self.needs.peaks(cast(list[ProcessRank], self.engine.processes), in_full)

    def show_progress(self) -> None:
        if self.rings is not None and tasks.task is not None:
            self.rings.read_so_far(tasks.task)
        super().show_progress()

    def charge_so_far(self, task: Task) -> None:
        self.attendant.charge(cast(ProcessRank, task.owner), task)

    def _launcher(self, application: Application) -> Launcher:
        program, python = application.program, b""
        environment = library.environment(self.engine.platform.cores_per_rank)
        if self.options.monitor is not None:  # the executions of a check must be alike
            environment.setdefault("PYTHONHASHSEED", str(self.options.seed % 2**32))
        executable = program.file if isinstance(program, Executable) else None
        if executable is None:
            python = PythonOrders.for_program(program, self.options)
        elif links_to_mpi(executable):
            environment["DRYRANK_ATTACH"] = "1"
        files = self.doorbell.button, self.arena.file
        orders = parent.Orders(*files, program.argv, executable, python, self.file_limits)
        if executable is None and self.options.monitor is not None:
            orders = orders._replace(modules=self.options.monitor.modules)
        launcher = Launcher(orders, environment, application.directory)
        self.callback(launcher.close)
        self.doorbell.add_parent(launcher.control.fileno())
        return launcher

    def _launch(self, rank: ProcessRank) -> None:
        """A rank starts in its first turn, so that no more run at once than there are cores."""
        header, world = rank.header, rank.world
        header[layout.WORLD_RANK], header[layout.WORLD_SIZE] = world.rank, world.context.size
        header[layout.LEAST_BLAMED] = least_blamed(self.engine.platform)
        header[layout.MEASURED] = bool(self.options.compute)
        header[layout.CORES], header[layout.CACHE] = self.node.cores, self.node.cache
        header[layout.COUNTS_FILES] = bool(self.options.compute and self.node.file_tw)
        rank.header_reals[layout.EPOCH], rank.header_reals[layout.NOW] = self.epoch, running().clock
        if self.rings is not None:
            self.rings.add(rank)
        wake, rank.wake_pipe = os.pipe()
        os.set_blocking(rank.wake_pipe, False)
        pipes = self.shared_pipes or Pipes()
        rank.streams = Streams(pipes)
        variables = self.variables.of(rank, world.rank, world.context.size)
        variables["DRYRANK_NODE"] = hostname(rank)
        request = parent.Request(rank.number, rank.offset, variables, rank.number == 0)
        self.launchers.pop(rank).start(request, [wake, pipes.out, pipes.err])
        os.close(wake)
        if pipes is not self.shared_pipes:
            pipes.close_theirs()
            self.doorbell.add_pipes(pipes, rank)

    def _serve(self, lane: Lane) -> None:
        rank = lane.rank
        if rank in self.launchers:
            cast(LaneTask, lane.task).line_up()
            self._launch(rank)
        try:
            self.server.serve(lane)
        except Gone:
            if rank.status is not None and not rank.is_over:
                self._end(rank, lane)
        finally:
            if lane is rank.watcher:
                rank.watcher = None

    def _learn_site(self, lane: Lane) -> None:
        measured = lane.seconds, lane.objects, lane.elements
        self.server.sites[lane.site] = cast(ProcessGuest, lane.rank.guest).site_here()
        lane.seconds, lane.objects, lane.elements = measured

    def _end(self, rank: ProcessRank, lane: Lane) -> None:
        task, status = running(), rank.status
        assert status is not None
        rank.is_over = True
        if rank.monitor is not None:
            rank.monitor.entering(task)
        self.attendant.look_around(rank, task)
        self._close(rank)
        rank.exit_status = 128 - status if status < 0 else status
        lane.site = lane.latest_site or rank.lanes[0].latest_site
        is_early = rank.active and rank.failure is None
        if status < 0 or (status and is_early):  # as under mpiexec, the job ends with it
            abort(rank.exit_status, _last_words(rank, status), "crash")
        if is_early and self.early_exit is None:
            self.early_exit = Abort(task, 1, _last_words(rank, status), "crash", None)
        if rank.active or not rank.initialized:
            rank.job.count_finalized()
        if len(rank.lanes) > 1 or lane is not rank.lanes[0]:
            others = (each for each in self.engine.tasks if each.owner is rank and each is not task)
            kill_at_once(task, list(others))

    def _close(self, rank: ProcessRank) -> None:
        if rank.streams is None:
            return
        streams, rank.streams = rank.streams, None
        os.close(rank.wake_pipe)
        rank.wake_pipe = -1
        if streams.pipes is not self.shared_pipes or rank is self.doorbell.current:
            streams.drain(0)
            streams.drain(1)
        streams.flush()
        if streams.pipes is not self.shared_pipes:
            self.doorbell.remove_pipes(streams.pipes)
            streams.pipes.close_ours()

    def _close_files(self) -> None:
        with ExitStack() as stack:
            if self.shared_pipes is not None:
                stack.callback(self.shared_pipes.close_ours)
                stack.callback(self.shared_pipes.close_theirs)
            for rank in reversed(cast(list[ProcessRank], self.engine.processes)):
                stack.callback(self._close, rank)

    def _on_signal(self, number: int) -> None:
        """A program that handles a batch system's signal gets it, once, and the run goes on."""
        ranks = self.attendant.living()
        is_wanted = any(activity.handles(rank.space.pid or rank.pid, number) for rank in ranks)
        if number == signal.SIGINT or not is_wanted or (self.has_passed_on and number in ENDING):
            self.stop(Signalled(number))
        self.has_passed_on |= number in ENDING
        for rank in ranks:
            self.attendant.later.append(partial(self.system.deliver, rank, number))


def _last_words(rank: ProcessRank, status: int) -> str:
    if status < 0:
        how = f"it was killed by {signal.Signals(-status).name} ({signal.strsignal(-status)})"
    else:
        how = f"it exited with status {status} and without MPI_Finalize"
    latest = rank.lanes[0].latest_call
    return f"{how}, {f'after its call of {latest}' if latest else 'before any call of MPI'}"


def _functions(system: System) -> list[Function]:
    handlers: dict[str, Any] = {"_return": None}
    for module in iter_modules(calls.__path__):
        members = vars(import_module(f"{calls.__name__}.{module.name}"))
        handlers |= {name: each for name, each in members.items() if name[0].isupper()}
    return [
        Function(
            number,
            call,
            handlers[call.name] if call.name in handlers else getattr(system, call.name),
        )
        for number, call in enumerate(table.calls())
    ]

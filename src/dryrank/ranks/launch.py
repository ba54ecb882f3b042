"""Running programs: this joins the engine, MPI and one of the two ways to run ranks."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import cast

from dryrank.engine.chooser import Chooser
from dryrank.engine.engine import Engine
from dryrank.engine.observer import Observer
from dryrank.engine.result import MEANINGLESS, Finding, Measurement, Result
from dryrank.machine.platform import Platform
from dryrank.mpi.state import Command, Job, Universe
from dryrank.ranks.failure import Ending
from dryrank.ranks.memory import target
from dryrank.ranks.program import Application, Program, spawned
from dryrank.ranks.ranks import Options, Ranks
from dryrank.ranks.signals import Signalled, TimeUp, number_of
from dryrank.ranks.timing.meter import SteadyMeter

USUAL = Options()


class Interrupted(Signalled):
    """With the run as far as it got."""

    def __init__(self, number: int, result: Result) -> None:
        super().__init__(number)
        self.result = result


def launch(
    programs: Sequence[tuple[int, Program]],
    platform: Platform,
    options: Options = USUAL,
    observer: Observer | None = None,
    chooser: Chooser | None = None,
    *,
    prepare: Callable[[Engine], None] | None = None,
    heartbeat: Callable[[Engine], None] | None = None,
    examine: Callable[[Universe], list[Finding]] | None = None,
) -> Result:
    """Run each program on its number of ranks, all in one COMM_WORLD.

    `prepare` is called before the ranks' first turn, and `heartbeat` after every so many events.
    `examine` is called when nothing more can happen, while waiting ranks are still where they wait.
    """
    engine = Engine(platform, seed=options.seed, observer=observer, chooser=chooser)
    applications = [Application(count, each.packed(options.isolation)) for count, each in programs]
    with _ranks(engine, options) as ranks:

        def spawn(commands: Sequence[Command], at: float) -> Job:
            return ranks.start(universe, list(map(_application, commands)), at)

        def beat() -> None:
            if heartbeat is not None:
                heartbeat(engine)
            ranks.stop_if_due()

        engine.heartbeat = beat
        if options.steady is not None and isinstance(engine.meter, SteadyMeter):
            engine.meter.steady = options.steady
        universe = Universe(engine, spawn, ranks.judge, ranks.remarks.findings)
        universe.adopt(ranks.node.files)
        try:
            ranks.start(universe, applications, 0.0)
            if prepare is not None:
                prepare(engine)
            engine.run()
            while not engine.queue.halted and (_let_more_go_on(universe) or ranks.unblock()):
                engine.run()
        except KeyboardInterrupt as interruption:
            ranks.interruption = ranks.interruption or interruption
        if engine.tasks or not isinstance(ranks.interruption, TimeUp):
            universe.interrupted = ranks.interruption
        result = _result(universe)
        result.isolation = options.isolation
        if isinstance(engine.meter, SteadyMeter):
            result.measurement = Measurement(engine.meter.pace.seconds(), engine.meter.steady.work)
            result.contention = ranks.node.contention()
        result.findings = examine(universe) if examine else []
        # The work that a run has left out may be what touches an array.
        skips = any(each.kind == MEANINGLESS for each in ranks.remarks.findings)
        target.account(engine, ranks.peaks(skips or result.outcome != "finished"), result)
    result.findings += ranks.remarks.all()
    if universe.interrupted and not isinstance(universe.interrupted, TimeUp):
        raise Interrupted(number_of(universe.interrupted), result)
    given = (program for count, program in programs for _ in range(count))
    for rank, (program, value) in enumerate(zip(given, result.results, strict=False)):
        if value is not None:
            result.results[rank] = program.received(value, rank)
    return result


def preload(isolation: str) -> None:
    """Import what such ranks need, so that no fork of this process has to."""
    if isolation == "process":
        import_module("dryrank.ranks.process.ranks")
    else:
        import_module("dryrank.ranks.shared.ranks").mpi_module()


def _ranks(engine: Engine, options: Options) -> Ranks:
    """Each kind takes a while to import."""
    if options.isolation == "process":
        from dryrank.ranks.process.ranks import ProcessRanks

        return ProcessRanks(engine, options)
    from dryrank.ranks.shared.ranks import SharedRanks

    return SharedRanks(engine, options)


def _application(command: Command) -> Application:
    program = spawned(command.name, command.args, command.directory, command.search)
    return Application(command.ranks, program, command.directory)


def _let_more_go_on(universe: Universe) -> bool:
    # Those who wait in Finalize for a rank that is stuck are no part of its deadlock.
    return universe.polls.unblock() or any(job.release() for job in universe.jobs)


def _result(universe: Universe) -> Result:
    result = universe.engine.result()
    processes = cast(list[Ending], universe.processes)
    result.results = [process.result for process in processes]
    result.exit_status = next(filter(None, (process.exit_status for process in processes)), 0)
    if universe.interrupted and not isinstance(universe.interrupted, TimeUp):
        result.outcome, result.exit_status = "stopped", 128 + number_of(universe.interrupted)
    elif any(process.failure is not None for process in processes):
        result.outcome, result.exit_status = "exception", 1
    elif universe.aborted is not None:
        result.outcome, result.exit_status = "aborted", universe.aborted.status & 0xFF or 1
    elif universe.interrupted:
        result.outcome = "stopped"
    elif result.outcome == "deadlock":
        result.exit_status = result.exit_status or 1
    return result

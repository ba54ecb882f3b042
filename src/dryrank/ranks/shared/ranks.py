"""Ranks that share this interpreter, with mpi4py's surface in each."""

import threading
from collections.abc import Sequence
from typing import Self

from dryrank.engine.engine import Engine
from dryrank.errors import InputError
from dryrank.mpi.state import Job, Universe
from dryrank.ranks.memory import ledger
from dryrank.ranks.memory.target import PACKAGES, PYTHON, Peaks
from dryrank.ranks.memory.watch import MemoryWatch
from dryrank.ranks.program import Application, Executable
from dryrank.ranks.ranks import Options, Ranks
from dryrank.ranks.shared import lifetime
from dryrank.ranks.shared.imports.table import ModuleTable
from dryrank.ranks.shared.interpreter import Interpreter
from dryrank.ranks.shared.probe import FrameProbe
from dryrank.ranks.shared.surface.guest import GUEST
from dryrank.ranks.shared.surface.module import mpi_module
from dryrank.ranks.shared.surface.process import MPIProcess
from dryrank.ranks.shared.timer import Timer
from dryrank.ranks.signals import Signalled, ending_signals
from dryrank.ranks.timing.stopwatch import Stopwatch
from dryrank.ranks.waiting.judge import Judge


class SharedRanks(Ranks):
    def __init__(self, engine: Engine, options: Options) -> None:
        super().__init__(engine, options)
        if options.compute:
            engine.meter = meter = Stopwatch(
                engine.platform.ranks, options.compute, options.samples
            )
            meter.node = self.node
        self.judge = Judge(engine, FrameProbe(), options.patience)
        self.memory = MemoryWatch(engine)
        self.table = ModuleTable(mpi_module())

    def __enter__(self) -> Self:
        self.interpreter = interpreter = Interpreter(self, self.table)
        patches = self.enter_context(interpreter.patches)
        try:
            interpreter.install()
        except BaseException:
            self.close()
            raise
        if threading.current_thread() is threading.main_thread():
            patches.enter_context(ending_signals(lambda number: self.stop(Signalled(number))))
            Timer(self, self.memory).start(patches)
        self.callback(interpreter.snapshots.compare)
        self.callback(self.engine.close)
        self.callback(self.memory.close)
        return self

    def start(self, universe: Universe, applications: Sequence[Application], at: float) -> Job:
        for _, program, _ in applications:
            if isinstance(program, Executable):
                raise InputError(
                    f"{program.argv[0]} is not Python, so it needs --isolation process"
                )
        if not self.engine.processes:
            self.interpreter.importer.step_aside(applications[0].program.directory)
        job = universe.new_job([each.ranks for each in applications])
        for ranks, program, directory in applications:
            life = lifetime.life(self.memory, directory)
            for _ in range(ranks):
                process = MPIProcess()
                process.enrol(universe, job, GUEST)
                process.waiting = at  # or the time before its start would count as communication
                process.ranks, process.table = self, self.table
                process.compile, process.program = self.interpreter.compiler, program
                process.launch_rank, process.launch_size = process.world.rank, job.world.size
                process.main_module = program.main_module()
                process.main = self.engine.spawn(process, life, at)
        return job

    def peaks(self, in_full: bool) -> Peaks:
        packages = sum(PACKAGES.get(name, 0) for name in self.interpreter.importer.judged)
        return Peaks(PYTHON + packages, ledger.peaks(in_full), ledger.growth)

"""Makes this interpreter look like many processes, until the patches are closed."""

import sys
import threading
from importlib.machinery import EXTENSION_SUFFIXES

from dryrank.errors import InputError
from dryrank.ranks.launcher_variables import LauncherVariables
from dryrank.ranks.memory import ledger
from dryrank.ranks.memory.target import least_blamed
from dryrank.ranks.ranks import Ranks
from dryrank.ranks.shared import collector, declared, lifetime, refusals
from dryrank.ranks.shared.imports import reducers
from dryrank.ranks.shared.imports.breaches import Snapshots
from dryrank.ranks.shared.imports.compiler import Compiler
from dryrank.ranks.shared.imports.importer import Importer
from dryrank.ranks.shared.imports.table import ModuleTable
from dryrank.ranks.shared.patches import Patches
from dryrank.ranks.shared.process import run_in_this_thread
from dryrank.ranks.shared.state import (
    clocks,
    logs,
    randomness,
    settings,
    streams,
    system,
    threads,
)
from dryrank.ranks.shared.state.environment import Environment
from dryrank.ranks.timing import blas, counters
from dryrank.ranks.timing.stopwatch import Stopwatch
from dryrank.source.modules import location, package_of

_in_use = threading.Lock()


class Interpreter:
    def __init__(self, ranks: Ranks, table: ModuleTable) -> None:
        if _in_use.locked():
            raise InputError("a simulation is running already; one interpreter holds one at a time")
        self.ranks, self.table = ranks, table
        self.patches = Patches()
        self.importer = Importer(table, self.patches)
        self.compiler = Compiler(ranks)
        self.snapshots = Snapshots(ranks)

    def install(self) -> None:
        patches, engine = self.patches, self.ranks.engine
        patches.enter_context(_in_use)
        run_in_this_thread()
        collector.install(patches, engine.platform.ranks)
        patches.callback(self._forget_programs)
        environment = Environment(LauncherVariables(engine.platform))
        for part in (declared, clocks, threads, randomness, logs, settings, refusals, lifetime):
            part.install(patches)
        for owner in (streams, environment, self.compiler, system):
            owner.install(patches)
        if engine.observer is not None:
            threads.observe_events(patches)
        if self.ranks.options.vouched is not None:
            reducers.hide_unlisted(patches)
        self.importer.install()
        self.importer.before_load, self.importer.after_load = environment.export, self._catch_up
        ledger.install(least_blamed(engine.platform))
        patches.callback(ledger.remove)
        patches.when_imported("numpy", lambda _, numpy: ledger.install_numpy(numpy))
        if isinstance(engine.meter, Stopwatch):
            patches.enter_context(engine.meter)
            patches.when_imported("numpy", lambda _, numpy: counters.install_numpy(numpy))
        patches.enter_context(self.table)
        self.snapshots.take({"mpi4py.MPI": self.table.mpi})
        self._catch_up()

    def _catch_up(self) -> None:
        """With the shared modules that have been loaded since the last time."""
        new = {
            name: self.table.table.get(name) for name in self.table.shared - self.snapshots.modules
        }
        self.snapshots.take(new)
        is_measured = self.ranks.engine.meter is not None and "numpy" in self.table.shared
        if is_measured and any(_may_have_blas(*each) for each in new.items()):
            blas.limit(self.patches, self.ranks.engine.platform.cores_per_rank)

    def _forget_programs(self) -> None:
        for process in self.ranks.engine.processes:
            process.forget_program()  # type: ignore[attr-defined]


def _may_have_blas(name: str, module: object) -> bool:
    is_standard = package_of(name) in sys.stdlib_module_names
    return not is_standard and location(module).endswith(tuple(EXTENSION_SUFFIXES))

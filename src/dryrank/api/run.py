"""`dryrank.run`: one execution of a program on a simulated machine."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from dryrank.api.machine import Machine
from dryrank.engine.engine import Engine
from dryrank.engine.observer import Observer
from dryrank.engine.result import Result
from dryrank.errors import InputError, unknown
from dryrank.faults.postmortem import examine
from dryrank.formats.files import FilePath
from dryrank.machine.platform import Platform
from dryrank.machine.resolve import check_ranks
from dryrank.mpi.launch import Interrupted, launch
from dryrank.report.document import Document, Showable
from dryrank.report.run import run_document
from dryrank.runtime.program import Function, Program, Script


@dataclass(kw_only=True, repr=False)
class Run(Result, Showable):
    """What a run did and how long it took. Printing it gives the command line's summary."""

    _title: str
    _machine_summary: str

    def _document(self) -> Document:
        return run_document(self, self._title, self._machine_summary)


def run(
    program: Callable[..., object] | FilePath,
    ranks: int,
    *,
    machine: Machine | FilePath = "cluster",
    compute: str | float = "measured",
    seed: int = 0,
    args: Sequence[object] = (),
) -> Run:
    """Call a function, or run a script, on every rank of a simulated machine.

    A deadlock or a rank's exception is not raised here: see the run's `outcome` and `findings`.
    """
    programs = [(ranks, as_program(program, args))]
    return simulate(programs, Machine(machine), compute=compute, seed=seed)


def simulate(
    programs: Sequence[tuple[int, Program]],
    machine: Machine,
    *,
    compute: str | float,
    seed: int,
    command: str = "",
    progress: Callable[[Engine], None] | None = None,
    observer: Observer | None = None,
) -> Run:
    """Run programs in one COMM_WORLD. `command` is the command line that repeats the run."""
    factor = compute_factor(compute)
    programs, platform = place(programs, machine, seed)
    title = command or "dryrank.run"
    try:
        result = launch(
            programs, platform, factor, int(seed), observer, heartbeat=progress, examine=examine
        )
    except Interrupted as stop:
        stop.add_note(str(Run(**vars(stop.result), _title=title, _machine_summary="")))
        raise
    if result.outcome != "finished" and result.findings:
        result.findings[0] = replace(result.findings[0], replay=command)
    result.exit_status = exit_status(result)
    return Run(**vars(result), _title=title, _machine_summary=platform.summary)


def place(
    programs: Sequence[tuple[int, Program]], machine: Machine, seed: int
) -> tuple[list[tuple[int, Program]], Platform]:
    """Check the numbers of ranks, and size the machine to fit them."""
    if not hasattr(seed, "__index__"):
        raise InputError(f"the seed must be a whole number, not {seed!r}")
    for ranks, _ in programs:
        check_ranks(ranks)
    checked = [(int(ranks), program) for ranks, program in programs]
    return checked, machine.resolve(sum(ranks for ranks, _ in checked), int(seed))


def exit_status(result: Result, strict: bool = False) -> int:
    """1 for an error, or if `strict` for a warning too; otherwise the program's own."""
    failing = ("error", "warning") if strict else ("error",)
    return 1 if any(f.severity in failing for f in result.findings) else result.exit_status


def as_program(program: Callable[..., object] | FilePath, args: Sequence[object]) -> Program:
    if isinstance(args, str) or not isinstance(args, Sequence):
        raise InputError(f"args is a list of the program's arguments, not {args!r}")
    if isinstance(program, str | os.PathLike):
        return Script(program, [str(argument) for argument in args])
    if not callable(program):
        raise InputError(f"a program is a function or a path, not {program!r}")
    return Function(program, args)


def compute_factor(compute: str | float) -> float:
    """What multiplies measured CPU time."""
    named = {"measured": 1.0, "off": 0.0}
    if compute in named:
        return named[str(compute)]
    try:
        factor = float(compute)
    except (TypeError, ValueError):
        raise unknown("compute mode", str(compute), [*named, "a number"]) from None
    if not 0 <= factor < math.inf:
        raise InputError(f"compute takes a factor of zero or more, not {compute}")
    return factor

"""`dryrank.scale`: one program at several rank counts, on one machine or several."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from dryrank import wording
from dryrank.analysis.scaling import Curve, Point, curve
from dryrank.api.machine import Machine
from dryrank.api.run import as_program, compute_factor, preview_seconds, simulate
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.machine.resolve import check_ranks
from dryrank.ranks.host import usable_cores
from dryrank.ranks.isolation.choice import choose
from dryrank.ranks.program import Program
from dryrank.report.document import Document
from dryrank.report.scale import scale_document
from dryrank.report.showable import Showable
from dryrank.source.places import USER, author
from dryrank.sweep import arguments
from dryrank.sweep.job import Answer, Job
from dryrank.sweep.runs import Runs
from dryrank.sweep.timing import Timing, comparable

MOST_COUNTS = 4096


@dataclass(frozen=True, kw_only=True, repr=False)
class Sweep(Showable):
    """A scaling study. Printing it gives the command line's table and plot."""

    machines: Sequence[Curve]
    weak: bool
    isolation: str
    resumed: int  # how many runs an earlier sweep had finished
    notes: Sequence[str]
    _efficiency: float

    @property
    def runs(self) -> list[Point]:
        return [run for machine in self.machines for run in machine.runs]

    @property
    def serial_fraction(self) -> float | None:
        return self.machines[0].serial_fraction

    @property
    def speedup_limit(self) -> float | None:
        return self.machines[0].speedup_limit

    @property
    def largest_efficient(self) -> int | None:
        return self.machines[0].largest_efficient

    @property
    def exit_status(self) -> int:
        return int(any(run.error for run in self.runs))

    def __repr__(self) -> str:
        return f"<sweep of {wording.count(len(self.runs), 'run')}>"

    def _document(self) -> Document:
        return scale_document(self.machines, self.weak, self._efficiency, self.notes)


def scale(
    program: Callable[..., object] | FilePath,
    ranks: Iterable[int] | str,
    *,
    machine: Machine | FilePath | Sequence[Machine | FilePath] = "cluster",
    compute: str | float = "measured",
    seed: int = 0,
    args: Sequence[object] = (),
    weak: bool | None = None,
    efficiency: float = 0.7,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: bool = True,
    isolation: str = "auto",
    time_from: str | None = None,
    stop_after: str | float | None = None,
    turns: int | None = None,
) -> Sweep:
    """Run a function or a script at each rank count, every run in a process of its own.

    A run that fails is not raised here: it has an `error`, and the other runs stand.
    """
    as_program(program, args)  # refuses either if it is of the wrong kind
    if isinstance(machine, str) or not isinstance(machine, Sequence):
        machine = [machine]
    return sweep(
        lambda given: as_program(program, given),
        args,
        rank_counts(ranks),
        [Machine(each) for each in machine],
        compute=compute,
        seed=seed,
        weak=weak,
        efficiency=efficiency,
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
        isolation=isolation,
        timing=timing_of(time_from, stop_after, turns),
    )


def timing_of(pattern: str | None, stop_after: str | float | None, turns: int | None) -> Timing:
    seconds = preview_seconds(stop_after, turns)
    timing = Timing(pattern, None if stop_after is None else seconds, turns)
    timing.check()
    return timing


def sweep(
    program_with: Callable[[Sequence[object]], Program],
    args: Sequence[object],
    counts: Sequence[int],
    machines: Sequence[Machine],
    *,
    compute: str | float,
    seed: int,
    weak: bool | None,
    efficiency: float,
    jobs: int | None,
    scheduler: str | None,
    resume: bool,
    isolation: str,
    timing: Timing,
    progress: Callable[[Point, int, int], None] | None = None,
) -> Sweep:
    """`progress` is given each run, how many are done, and how many there are."""
    factor = compute_factor(compute)
    _check(machines, counts, seed, efficiency, jobs, scheduler)
    if weak is None:
        weak = arguments.sets_size(args, counts)
    labels = _labels(machines)
    programs = {n: program_with(arguments.filled(args, n)) for n in counts}
    choice = choose([(counts[0], programs[counts[0]])], isolation)
    shares_work = bool(factor) and len(machines) > 1
    cores = [machine.settings.get("cores_per_rank", 1) for machine in machines]

    def job(ranks: int, at: int, work: bytes = b"") -> Job:
        what = programs[ranks], machines[at], labels[at], factor, seed, choice, simulate, timing
        if cores[at] != cores[0]:  # threads gain differently there
            work = b""
        return Job(ranks, *what, shares_work and not at, work)

    at_once = jobs or (1 if factor else usable_cores())  # neighbours would change measured times
    runs = Runs(len(counts) * len(machines), at_once, scheduler, resume, progress)
    if shares_work:  # so that the machines differ in nothing else
        firsts = runs.perform([job(n, 0) for n in counts])
        others = range(1, len(machines))
        runs.perform([job(first.point.ranks, at, first.work) for first in firsts for at in others])
    else:
        runs.perform([job(n, at) for n in counts for at in range(len(machines))])
    answers = runs.finish()

    points, by_turn = comparable([answer.point for answer in answers])
    notes = list(_notes(answers, runs.resumed, factor, jobs or 1, runs.journal.trouble))
    if by_turn:
        notes.append("Each time is a turn of the main loop; --turns gives the whole job's.")
    elif any(point.outcome == "stopped" for point in points):
        notes.append("The times are for the whole job, from previews.")
    if choice.isolation == "process":
        notes.append(f"The ranks were processes, {choice.reason}.")
    curves = [
        curve(label, [point for point in points if point.machine == label], weak, efficiency)
        for label in labels
    ]
    return Sweep(
        machines=curves,
        weak=weak,
        isolation=choice.isolation,
        resumed=runs.resumed,
        notes=notes,
        _efficiency=efficiency,
    )


def rank_counts(given: Iterable[int] | str) -> list[int]:
    """In ascending order, each once.

    >>> rank_counts("1..8, 6"), rank_counts("3..20")
    ([1, 2, 4, 6, 8], [3, 6, 12])
    """
    if isinstance(given, str):
        given = [count for part in given.split(",") for count in _doubling(part.strip())]
    elif not isinstance(given, Iterable):
        raise InputError(f"ranks is a list of counts, or text such as '1..64', not {given!r}")
    counts = set()
    for count in given:
        check_ranks(count)
        counts.add(int(count))
        if len(counts) > MOST_COUNTS:
            raise InputError(f"a sweep may have {MOST_COUNTS:,} rank counts")
    if not counts:
        raise InputError("a sweep needs at least one rank count")
    return sorted(counts)


def _doubling(part: str) -> list[int]:
    found = re.fullmatch(r"(\d{1,18})(?:\s*\.\.\s*(\d{1,18}))?", part)
    if not found:
        raise InputError(f"rank counts look like 1,2,4 or 1..4096, not {part[:40]!r}")
    first, last = int(found[1]), int(found[2] or found[1])
    check_ranks(first)
    if last < first:
        raise InputError(f"{part} runs backwards; did you mean {last}..{first}?")
    return [first << doublings for doublings in range((last // first).bit_length())]


def _check(
    machines: Sequence[Machine],
    counts: Sequence[int],
    seed: int,
    efficiency: float,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    if not machines:
        raise InputError("a sweep needs at least one machine")
    if not isinstance(seed, int):
        raise InputError(f"the seed must be a whole number, not {seed!r}")
    if not (isinstance(efficiency, int | float) and 0 < efficiency <= 1):
        raise InputError(f"the efficiency is a share up to 1, such as 0.7, not {efficiency!r}")
    if jobs is not None and not (isinstance(jobs, int) and jobs > 0):
        raise InputError(f"jobs must be a whole number above zero, not {jobs!r}")
    if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(f"a scheduler is an address such as tcp://host:8786, not {scheduler!r}")
    if jobs and scheduler:
        raise InputError("jobs counts local processes; a scheduler's workers set their own number")
    for machine in machines:
        machine.resolve(max(counts), seed)  # so that one too small is refused before the first run


def _labels(machines: Sequence[Machine]) -> list[str]:
    """Their names, or where those are alike, how each was made."""
    names = Counter(machine.name for machine in machines)
    labels = [each.name if names[each.name] == 1 else repr(each) for each in machines]
    if len(set(labels)) < len(labels):
        raise InputError(f"the machine {names.most_common(1)[0][0]!r} is given twice")
    return labels


def _notes(
    answers: Sequence[Answer], resumed: int, compute: float, jobs: int, trouble: str
) -> Iterator[str]:
    if resumed:
        yield f"Resumed: {resumed} of {len(answers)} runs are from an earlier attempt."
    if trouble and any(answer.point.error for answer in answers):
        yield f"The finished runs could not be kept for a second attempt: {trouble}."
    if compute and jobs > usable_cores():
        yield f"{jobs} jobs shared {wording.count(usable_cores(), 'core')}, which inflates compute."
    if compute and len(hosts := {answer.host for answer in answers if answer.host}) > 1:
        yield f"Compute was measured on {len(hosts)} hosts; the curve holds if they are alike."
    versions = Counter(path for path, _ in {seen for answer in answers for seen in answer.inputs})
    for path in sorted(os.fsdecode(path) for path, count in versions.items() if count > 1):
        if path.endswith(".py") and author(path) == USER and os.path.isfile(path):
            yield f"{path} changed during the sweep, so the runs are not of one program."

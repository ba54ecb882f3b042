"""`dryrank scale`."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

import click

from dryrank import wording
from dryrank.cli import options, programs
from dryrank.errors import InputError

if TYPE_CHECKING:
    from dryrank.analysis.scaling import Curve, Point
    from dryrank.api.machine import Machine

QUIET_SECONDS = 3.0


@click.command(context_settings=programs.CONTEXT)
@click.option(
    "-n", "-np", "counts", metavar="COUNTS", help="1,2,4 or 1..4096, which doubles.  [required]"
)
@programs.program_arguments
@click.option(
    "--machine",
    "machines",
    metavar="M",
    multiple=True,
    default=["cluster"],
    show_default=True,
    help="A preset, a topology or a file. Repeat it to compare machines.",
)
@options.set_option
@options.compute_option
@options.seed_option
@options.isolation_option
@click.option(
    "--weak/--strong",
    default=None,
    help="Whether the problem grows with the ranks.  [default: weak if {n} sets a size]",
)
@click.option(
    "--efficiency",
    metavar="E",
    default="70%",
    show_default=True,
    help="Find the largest count that keeps this efficiency.",
)
@click.option(
    "-j",
    "--jobs",
    metavar="J",
    type=int,
    help="Local runs at once.  [default: 1, or with --compute off, one a core]",
)
@click.option(
    "--time-from",
    metavar="REGEX",
    help="Take each run's time, in seconds, from the first group of the last match in its output.",
)
@options.preview_options
@click.option("--scheduler", metavar="ADDRESS", help="Send the runs to this Dask scheduler.")
@click.option("--fresh", is_flag=True, help="Reuse no run of an unfinished sweep.")
@click.option(
    "--csv", "csv_path", metavar="F", callback=options.writable, help="Write the runs as CSV."
)
@click.option(
    "--sbatch",
    "sbatch_path",
    metavar="F",
    callback=options.writable,
    help="Write a Slurm script for the largest efficient count.",
)
@options.output_options
def command(
    counts: str | None,
    is_module: bool,
    words: tuple[str, ...],
    machines: tuple[str, ...],
    settings: dict[str, str],
    compute: str,
    seed: int,
    isolation: str,
    weak: bool | None,
    efficiency: str,
    jobs: int | None,
    time_from: str | None,
    stop_after: str | None,
    turns: int | None,
    scheduler: str | None,
    fresh: bool,
    csv_path: str | None,
    sbatch_path: str | None,
    json_path: str | None,
    report_path: str | None,
) -> None:
    """Run a program at several rank counts: speedup, efficiency, cost and the serial fraction.

    Options end at PROGRAM. In its arguments, {n} becomes the rank count, and {px}, {py} and {pz}
    its factors. Its output is dropped. Repeat an interrupted command to resume it.

    \b
      dryrank scale -n 1..4096 app.py
      dryrank scale -n 32..1024 app.py --blocks {n}
      dryrank scale -n 64..4096 --stop-after 20s --sbatch job.sh app.py
      dryrank scale -n 8,16,24 --machine cluster --machine cloud --csv runs.csv app.py
    """
    program, *others = programs.parts(None if counts is None else 1, is_module, words)
    if others:
        raise InputError("scale takes one program; ': -n' starts a second")

    from dryrank.api.machine import Machine
    from dryrank.api.scale import rank_counts, sweep, timing_of
    from dryrank.formats.sweep_table import sweep_csv, sweep_fields

    chosen = [Machine(machine, **settings) for machine in machines]
    result = sweep(
        lambda args: program._replace(args=list(map(str, args))).program(),
        program.args,
        rank_counts(counts or ""),
        chosen,
        compute=compute,
        seed=seed,
        isolation=isolation,
        timing=timing_of(time_from, stop_after, turns),
        weak=weak,
        efficiency=_share(efficiency),
        jobs=jobs,
        scheduler=scheduler,
        resume=not fresh,
        progress=_progress(),
    )
    if csv_path is not None:
        options.write(csv_path, sweep_csv(result.machines))
    fields = sweep_fields(result.machines, result.weak) | {
        "seed": seed,
        "isolation": result.isolation,
        "resumed": result.resumed,
        "notes": result.notes,
    }
    moved = any(map(options.takes_standard_output, (csv_path, sbatch_path)))
    options.emit(result._document(), fields, json_path, report_path, err=moved)
    if sbatch_path is not None:
        options.write(sbatch_path, _job_script(result.machines[0], chosen[0], seed, program))
    raise click.exceptions.Exit(result.exit_status)


def _job_script(curve: "Curve", machine: "Machine", seed: int, program: programs.Part) -> str:
    from dryrank.formats.slurm_job import job_script
    from dryrank.ranks.program import Executable
    from dryrank.sweep.arguments import filled

    run = next((run for run in curve.runs if run.ranks == curve.largest_efficient), None)
    if run is None:
        raise InputError("no job script is written, since no run has an efficiency")
    if run.total is None:
        raise InputError("a job script needs the whole job's time: pass --turns")
    words = program._replace(args=list(map(str, filled(program.args, run.ranks)))).words()
    if program.is_module:
        words.insert(0, "python")
    elif os.path.exists(program.name):  # or else srun finds it in PATH too
        if isinstance(program.program(), Executable):
            words[0] = os.path.join(os.curdir, words[0]) if os.sep not in words[0] else words[0]
        else:
            words[:1] = ["python", *["--"] * words[0].startswith("-"), words[0]]
    placement = machine.settings.texts.get("placement", "block")
    return job_script(run, machine.resolve(run.ranks, seed), placement, program.name, words)


def _share(text: str) -> float:
    try:
        return float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise InputError(f"--efficiency takes a share such as 0.7 or 70%, not {text!r}") from None


def _progress() -> Callable[["Point", int, int], None]:
    """A quick sweep says nothing until its table."""
    from dryrank.report.terminal import harmless

    began = monotonic()

    def tell(run: "Point", done: int, total: int) -> None:
        if done < total and monotonic() - began > QUIET_SECONDS:
            result = "failed" if run.time is None else wording.duration(run.time)
            where = harmless(f"{wording.count(run.ranks, 'rank')} of {run.machine}")
            with suppress(OSError):
                print(f"dryrank: run {done} of {total}, {where}: {result}", file=sys.stderr)

    return tell

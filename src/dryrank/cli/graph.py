"""`dryrank graph`."""

import click

from dryrank.cli import options
from dryrank.cli.pictures import svg_option, write_svg
from dryrank.errors import InputError

cost_option = click.option(
    "--cost", metavar="NAME", help="The attribute that holds a task's cost, in DOT or GraphML."
)


@click.command()
@click.argument("path", metavar="FILE")
@click.option("-n", "ranks", metavar="N", type=int, help="Schedule the graph on N ranks.")
@click.option(
    "--scheduler",
    metavar="S",
    help="list, heft or work-stealing. Default: list, or heft with traffic or unlike ranks.",
)
@cost_option
@click.option("--unit", metavar="TIME", help="How long a cost of 1 lasts, such as 1ms.")
@options.machine_options
@options.seed_option
@options.profile_options
@svg_option
@options.output_options
def command(
    path: str,
    ranks: int | None,
    scheduler: str | None,
    cost: str | None,
    unit: str | None,
    machine: str,
    settings: dict[str, str],
    seed: int,
    profile: bool,
    trace_path: str | None,
    svg_path: str | None,
    json_path: str | None,
    report_path: str | None,
) -> None:
    """Analyse a task graph; with -n, schedule and run it.

    FILE is STG, WfFormat, DOT, GraphML or an edge list.

    \b
      dryrank graph tasks.dot
      dryrank graph sparse.stg -n 4 --report gantt.html
      dryrank graph montage.json -n 64 --machine ethernet-1g --scheduler work-stealing
    """
    from dryrank.api.graph import graph
    from dryrank.api.machine import Machine

    for flag, given in {
        "--scheduler": scheduler,
        "--profile": profile,
        "--trace": trace_path,
    }.items():
        if given and ranks is None:
            raise InputError(f"{flag} needs -n, the number of ranks")
    study = graph(
        path,
        ranks,
        machine=Machine(machine, **settings),
        scheduler=scheduler,
        cost=cost,
        unit=unit,
        seed=seed,
        profile=profile,
        trace=trace_path,
    )
    err = write_svg(svg_path, study._document)
    options.emit(study._document(), study._fields(), json_path, report_path, err=err)

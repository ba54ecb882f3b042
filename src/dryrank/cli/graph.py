"""`dryrank graph`."""

import click

from dryrank.cli import options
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
    json_path: str | None,
    report_path: str | None,
) -> None:
    """Analyse a task graph in STG, WfFormat, DOT or GraphML; with -n, schedule and run it.

    \b
      dryrank graph tasks.dot
      dryrank graph sparse.stg -n 4 --report gantt.html
      dryrank graph montage.json -n 64 --machine ethernet-1g --scheduler work-stealing
    """
    from dryrank.api.graph import GraphRun, graph
    from dryrank.api.machine import Machine
    from dryrank.formats.graph_json import measure_fields, schedule_fields

    if scheduler is not None and ranks is None:
        raise InputError("--scheduler needs -n, the number of ranks")
    target = Machine(machine, **settings)
    study = graph(path, ranks, machine=target, scheduler=scheduler, cost=cost, unit=unit, seed=seed)
    fields = measure_fields(study) | {"in_seconds": study._graph.in_seconds}
    if isinstance(study, GraphRun) and json_path is not None:
        fields |= schedule_fields(study._ran())
    options.emit(study._document(), fields, json_path, report_path)

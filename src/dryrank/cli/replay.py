"""`dryrank replay`."""

import click

from dryrank.cli import options


@click.command()
@click.argument("paths", metavar="FILE...", nargs=-1, required=True)
@options.machine_options
@click.option(
    "--compute",
    metavar="C",
    default="off",
    help="As for run. A file declares its work, which counts either way.",
)
@options.seed_option
@options.strict_option
@options.profile_options
@options.output_options
def command(
    paths: tuple[str, ...],
    machine: str,
    settings: dict[str, str],
    compute: str,
    seed: int,
    strict: bool,
    profile: bool,
    trace_path: str | None,
    json_path: str | None,
    report_path: str | None,
) -> None:
    """Run a GOAL schedule or a SimGrid time-independent trace on a simulated machine.

    A SimGrid trace is one file, one file for each rank, or the list of them that SimGrid writes.

    \b
      dryrank replay bcast.goal --machine loggp --set L=2500ns --set o=1500ns
      dryrank replay smpi_simgrid.txt --machine torus:8x8 --set flops=10Gflop/s
    """
    from dryrank.api.machine import Machine
    from dryrank.api.replay import replay_files
    from dryrank.api.run import compute_factor, exit_status

    compute_factor(compute)
    profile = profile or report_path is not None
    run = replay_files(paths, Machine(machine, **settings), seed, profile, trace_path is not None)
    run.exit_status = exit_status(run, strict)
    try:
        options.emit(run._document(), run._fields(), json_path, report_path)
    finally:
        run._write_trace(trace_path)
    raise click.exceptions.Exit(run.exit_status)

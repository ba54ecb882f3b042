"""`dryrank collectives`."""

import click

from dryrank.cli.options import emit, machine_options, output_options, seed_option


@click.command("collectives")
@click.argument("operation")
@click.option("-n", "--ranks", metavar="N", type=int, required=True, help="The number of ranks.")
@click.option(
    "--size",
    metavar="M",
    default="1MiB",
    show_default=True,
    help="The whole vector of a broadcast, reduction or scan; otherwise one rank's block.",
)
@machine_options
@seed_option
@output_options
def command(
    operation: str,
    ranks: int,
    size: str,
    machine: str,
    settings: dict[str, str],
    seed: int,
    json_path: str | None,
    report_path: str | None,
) -> None:
    """Compare the algorithms for a collective operation, and show where they cross.

    OPERATION is barrier, bcast, reduce, allreduce, gather, scatter, allgather, alltoall,
    reduce_scatter, scan, exscan, or a variant such as alltoallv.
    """
    from dryrank.analysis.collectives import compare
    from dryrank.api.machine import Machine
    from dryrank.machine.units import parse_size
    from dryrank.report.collectives import document, fields

    platform = Machine(machine, **settings).resolve(ranks, seed)
    name = operation.lower().removeprefix("mpi_").replace("-", "_")
    comparison = compare(name, parse_size(size), platform)
    emit(document(comparison), fields(comparison), json_path, report_path)

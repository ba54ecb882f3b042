"""`dryrank machines`: list the presets, or print a machine as TOML."""

import click

from dryrank.api.machine import Machine, preset_names
from dryrank.cli import options
from dryrank.errors import InputError
from dryrank.report.machines import machine_document, presets_document


@click.command("machines")
@click.argument("name", required=False)
@options.set_option
@options.output_options
def command(
    name: str | None, settings: dict[str, str], json_path: str | None, report_path: str | None
) -> None:
    """List the preset machines, or print NAME as a machine file.

    NAME is anything that --machine takes.

    \b
      dryrank machines
      dryrank machines cluster --set ranks_per_node=64 > mine.toml
    """
    if name is None:
        if settings:
            raise InputError("--set needs a machine to change: dryrank machines NAME --set ...")
        presets = {preset: Machine(preset).settings for preset in preset_names()}
        listed = [{"name": preset, **keys.values()} for preset, keys in presets.items()]
        options.emit(presets_document(presets), {"machines": listed}, json_path, report_path)
        return
    machine = Machine(name, **settings)
    machine.resolve(1)  # a topology's size and a named file are checked only here
    if json_path is None and report_path is None:
        click.echo(machine.to_toml(), nl=False)
    else:
        fields = {"machine": {"name": name, **machine.settings.values()}}
        options.emit(machine_document(name, machine.to_toml()), fields, json_path, report_path)

"""The list of presets, and one machine's file."""

from collections.abc import Mapping

from dryrank import wording
from dryrank.machine.settings import Settings
from dryrank.report.document import Code, Document, Facts, Heading, PageOnly, Table, Text


def presets_document(presets: Mapping[str, Settings]) -> Document:
    rows = [
        (name, keys.get("ranks_per_node", 1), keys.get("description"))
        for name, keys in presets.items()
    ]
    sources = Facts([(name, keys.get("source")) for name, keys in presets.items()])
    return Document(
        "dryrank machines",
        wording.count(len(presets), "preset machine"),
        [
            Table(["name", "ranks a node", "what it is"], rows),
            PageOnly([Heading("Sources"), sources]),
            Text(
                "`dryrank machines NAME` prints one, with the source of its figures. "
                "A topology, such as torus:8x8, is a machine too."
            ),
        ],
    )


def machine_document(name: str, toml: str) -> Document:
    return Document(f"dryrank machines {name}", name, [Code(toml)])

"""Which files an output may replace.

Whoever forgets an output's name makes the next word the output: `calibrate --json a.log b.log`.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from dryrank.errors import InputError
from dryrank.formats import files

HEAD = 1 << 16  # bytes of a file that tell its kind
_A_WORD_A_LINE = rb"[\w.\r\n-]*\Z"
# For each option: the suffixes of what it writes, and how that begins.
_OUTPUTS = {
    "--json": ((".json",), rb'{\s*"format": \d'),
    "--report": ((".html", ".htm"), rb"<!doctype html"),
    "--trace": ((".json", ".otf2", ".goal"), rb'{"displayTimeUnit"'),
    "--sarif": ((".sarif", ".json"), rb'{\s*"\$schema"'),
    "--svg": ((".svg",), rb"<svg"),
    "--csv": ((".csv",), rb"ranks,time"),
    "--sbatch": ((), rb"#!/bin/bash\n#SBATCH --job-name=(?s:.*)\n# Time: .* predicted"),
    "--rank-file": ((), _A_WORD_A_LINE),
    "-o": ((".toml",), rb"format = \d|" + _A_WORD_A_LINE),
}
_PLACEHOLDER = rb"[A-Za-z ]*+\s*\Z"
_GRAPH_IN_JSON = rb'(?s)\W*{.*"(nodes|links|edges|workflow)"\s*:\s*[\[{]'


def refuse_to_overwrite_input(option: str, path: str, arguments: Iterable[str]) -> None:
    suffixes, beginning = _OUTPUTS[option]
    if path.endswith(".py"):
        raise InputError(f"{option} takes the file to write, and {path} is a program")
    if files.is_stream(path) or not os.access(path, os.R_OK):
        return
    if _mentions(path, arguments) > 1:
        raise InputError(f"{option} would overwrite {path}, which the command names twice")
    with open(path, "rb") as file:
        head = file.read(HEAD)
    is_named_so = path.lower().endswith(suffixes) and not re.match(_GRAPH_IN_JSON, head)
    is_named_so = is_named_so and not _is_in_a_program(path, arguments)
    if not (is_named_so or re.match(beginning, head) or re.match(_PLACEHOLDER, head)):
        raise InputError(
            f"{option} would overwrite {path}, which holds something other than its output. "
            f"Put the file to write after {option}, or remove {path} first"
        )


def _is_in_a_program(path: str, arguments: Iterable[str]) -> bool:
    """Whether a script among the arguments has a string that ends with this file's name."""
    quoted = rb"""["'/]%b["']""" % re.escape(os.fsencode(os.path.basename(path)))
    scripts = (Path(word) for word in arguments if word.endswith(".py") and os.path.isfile(word))
    return any(re.search(quoted, each.read_bytes()) for each in scripts if os.access(each, os.R_OK))


def _mentions(path: str, arguments: Iterable[str]) -> int:
    """How many arguments name this file, whole or after an equals sign."""
    spellings = ({word, word.rpartition("=")[2], word.removeprefix("-o")} for word in arguments)
    return sum(
        any(os.path.isfile(name) and os.path.samefile(name, path) for name in names)
        for names in spellings
    )

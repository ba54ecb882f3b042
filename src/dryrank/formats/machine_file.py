"""Machine files: TOML with a `format` number and the keys of `machine/keys.py`."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from dryrank.errors import InputError
from dryrank.formats.files import read_text
from dryrank.machine.keys import COUNT, FACTOR, FLAG, KEYS, RIVALS, SHARE
from dryrank.machine.settings import Settings, as_text, flatten

FORMAT = 1
MAX_BYTES = 16 << 20


class MachineFile(NamedTuple):
    """A file's settings, not yet checked, and the machine that they change."""

    path: Path
    text: str
    base: str | None
    changes: dict[str, str]

    def place(self, name: str) -> str:
        """Where a key is set, as `file:line`."""
        return _place(self.path, self.text, name)


def read_machine_file(path: Path) -> MachineFile:
    text = read_text(path, limit=MAX_BYTES)
    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"at line (\d+)", str(error))
        hint = '; a value with a unit needs quotes, as in ts = "2us"' * ("newline" in str(error))
        place = f"{path}:{line[1]}" if line else path
        raise InputError(f"{place}: not valid TOML: {error}{hint}") from None
    if not values:
        raise InputError(f"{path}: the machine file is empty")
    if "format" not in values:
        raise InputError(f"{path}:1: a machine file starts with format = {FORMAT}")
    if (number := values.pop("format")) != FORMAT:
        raise InputError(
            f"{_place(path, text, 'format')}: this dryrank reads format {FORMAT}, not {number!r}"
        )
    base = values.pop("base", None)
    changes = {}
    for name, value in flatten(values, bare_numbers=False):
        try:
            changes[name] = as_text(name, value)
            if RIVALS.get(name) in changes:
                raise InputError(f"{name} and {RIVALS[name]} are one quantity; keep one of them")
        except InputError as error:
            raise InputError(f"{_place(path, text, name)}: {error}") from None
    return MachineFile(path, text, None if base is None else str(base), changes)


def machine_toml(settings: Settings, notes: Mapping[str, str] | None = None) -> str:
    """A file that loads back as these settings, each commented with its meaning and its note."""
    notes = notes or {}
    lines, tables = [f"format = {FORMAT}"], []
    for name, key in KEYS.items():
        comment = "; ".join(filter(None, [key.meaning, " ".join(notes.get(name, "").split())]))
        if name in ("description", "source") and name in settings.texts:
            lines.append(f"{name} = {_quote(settings.texts[name])}")
        elif name in settings.texts:
            lines.append(f"{name} = {_value(settings, name)}".ljust(31) + f" # {comment}")
        elif entries := [entry for entry, _ in settings.entries(name)]:
            tables += ["", f"[{name}]".ljust(31) + f" # {comment}"]
            tables += [f"{_quote(at)} = {_value(settings, f'{name}.{at}')}" for at in entries]
    return "\n".join(lines + tables) + "\n"


def _value(settings: Settings, name: str) -> str:
    text, kind = settings.texts[name], KEYS[name.partition(".")[0]].kind
    return json.dumps(kind.parse(text)) if kind in (COUNT, FACTOR, FLAG, SHARE) else _quote(text)


def _quote(text: str) -> str:
    # A JSON string is a TOML string, but for the delete character.
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def _place(path: Path, text: str, name: str) -> str:
    # tomllib keeps no positions, so look for the table's name and then for the entry's.
    position = 0
    for part in name.split(".", 1):
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-])[\"']?{re.escape(part)}[\"']?\s*[=.\]]", re.M)
        if found := pattern.search(text, position):
            position = found.start()
    return f"{path}:{text.count(chr(10), 0, position) + 1}"

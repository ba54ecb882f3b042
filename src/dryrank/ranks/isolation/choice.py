"""A program shares the interpreter only if that is known to be safe."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from dryrank.errors import InputError, unknown
from dryrank.ranks.isolation.scan import Scan
from dryrank.ranks.program import Application, Program, search_path

ISOLATIONS = ("auto", "process", "shared")


class Choice(NamedTuple):
    isolation: str
    reason: str
    vouched: frozenset[str] | None = None  # the files that `auto` has read, if it chose to share


def choose(programs: Sequence[tuple[int, Program]], wanted: str | Choice) -> Choice:
    if isinstance(wanted, Choice):  # for all the runs of a sweep
        return wanted
    if wanted not in ISOLATIONS:
        raise unknown("isolation", str(wanted), ISOLATIONS)
    if wanted == "process":
        return Choice(wanted, "as asked")
    scans = []
    for _, program in programs:
        scans.append(Scan(search_path(program)))
        program.show_to(scans[-1])
        for each in program.arguments():
            if isinstance(each, str | os.PathLike):
                scans[-1].read_text(os.fsdecode(each).rpartition("=")[2], "the program")
    doubt = next(filter(None, (scan.doubt for scan in scans)), "")
    if wanted == "shared":
        return Choice(wanted, f"as asked, although {doubt}" if doubt else "as asked")
    if not doubt:
        files = frozenset(file for scan in scans for file in scan.files)
        return Choice("shared", "since all that the program uses is safe in one interpreter", files)
    from dryrank.ranks.process.library import require_library, require_room

    try:
        require_library()
        require_room([Application(*each) for each in programs])
    except InputError as refusal:
        raise InputError(f"{doubt}, so the ranks must be processes, but {refusal}") from None
    return Choice("process", f"since {doubt}")

"""Named pipes. A rank that waits at one would stop all that share its interpreter."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from stat import S_ISFIFO


class Pipes:
    def __init__(self) -> None:
        self._by_folder: dict[str, list[str]] = {}

    def named_by(self, text: str) -> str:
        """One whose path begins with the text, as `pipe3` does with that of `f"pipe{rank}"`."""
        folder, start = os.path.split(re.split("[{%]", text, maxsplit=1)[0])
        if not start:
            return ""
        if folder not in self._by_folder:
            self._by_folder[folder] = sorted(_pipes_in(folder))
        found = (name for name in self._by_folder[folder] if name.startswith(start))
        return next((os.path.join(folder, name) for name in found), "")


def _pipes_in(folder: str) -> Iterator[str]:
    """Not through links: /dev/stdin and /dev/fd/63 lead to pipes whose other end is no rank."""
    with suppress(OSError, ValueError), os.scandir(folder or os.curdir) as entries:
        for each in entries:
            if not each.is_file() and S_ISFIFO(each.stat(follow_symlinks=False).st_mode):
                yield each.name

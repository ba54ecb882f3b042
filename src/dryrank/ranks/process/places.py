"""The user's line behind each site at which process ranks call."""

import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from dryrank.engine.result import Place
from dryrank.ranks.process.activity import mappings
from dryrank.source.places import packages_at

INSTALLED = ("/usr/", "/lib/", "/lib64/", "/opt/", sys.prefix + os.sep, sys.base_prefix + os.sep)
NOT_NAMED = ("libmpi", "libc.", "libc-", "MPI.", "libffi", "_ctypes", "ld-")


class Frame(NamedTuple):
    file: str
    offset: int  # of the call's instruction in it


class Site:
    """Reading a binary's tables is slow, so it waits until the place is asked for."""

    def __init__(
        self,
        frames: list[Frame],
        program: str,
        place: Place | None = None,
        lines: tuple[Place, ...] = (),
    ) -> None:
        """`place` and `lines` are Python's, if it has frames there."""
        self.frames, self.program = frames, program
        self.is_pythons, self._lines = place is not None, lines
        self.authors: tuple[int, int] | None = None  # once a check has asked
        self._place, self._is_known = place, place is not None

    @cached_property
    def library(self) -> str:
        """The library that made the call for the user, if one did."""
        for frame in self.frames:
            name = os.path.basename(frame.file)
            if self._is_users(frame.file) or name.startswith(("python", "libpython")):
                break
            if not name.startswith(NOT_NAMED):
                return name.removeprefix("lib").partition(".")[0].partition("-")[0]
        return next(iter(packages_at(self._place)), "") if self._place else ""

    def place(self) -> Place | None:
        if not self._is_known:
            users = [frame for frame in self.frames if self._is_users(frame.file)]
            lines = filter(None, (binary(frame.file).line(frame.offset) for frame in users))
            self._place = next(lines, None) or next(map(_function, users), None)
            self._is_known = True
        return self._place

    def lines(self) -> tuple[Place, ...]:
        """The user's, outermost first."""
        if not self._lines:
            users = [frame for frame in self.frames if self._is_users(frame.file)]
            lines = [line for each in users for line in binary(each.file).lines(each.offset)]
            self._lines = tuple(reversed(lines or list(map(_function, users))))
        return self._lines

    def _is_users(self, file: str) -> bool:
        if file == self.program:
            return not os.path.basename(file).startswith("python")
        return not _is_installed(file)


@cache
def _is_installed(file: str) -> bool:
    in_environment = os.path.isdir(os.path.join(os.path.dirname(file), "../conda-meta"))
    return (
        file.startswith(INSTALLED) or "site-packages" in file or in_environment or "/libmpi" in file
    )


class Code:
    """Where a process has its code, among all that it has mapped."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self.program = os.readlink(f"/proc/{pid}/exe")
        self.mappings: list[tuple[int, int, str, int, str]] = []
        self.parts = self.mappings  # those that can be executed

    def refresh(self) -> None:
        self.mappings = list(mappings(self.pid)) or self.mappings
        self.parts = [part for part in self.mappings if "x" in part[2]]

    def frames(self, addresses: Sequence[int]) -> list[Frame]:
        """`addresses` are those that calls return to."""
        if not all(any(part[0] <= at < part[1] for part in self.parts) for at in addresses):
            self.refresh()
        return [
            Frame(file, address - 1 - start + offset)
            for address in addresses
            for start, end, _, offset, file in self.parts
            if start <= address < end and file.startswith("/")
        ]

    def place(self, addresses: Sequence[int]) -> Place | None:
        """Of a sample. With no lines to go by, all of a function is one place."""
        place = Site(self.frames(addresses), self.program).place()
        if place is None or place.line:
            return place
        return Place(re.sub(r"\+0x\w+>$", ">", place.file), 0)


def _function(frame: Frame) -> Place:
    """With no lines to go by, as when a program is built without -g."""
    name = binary(frame.file).function(frame.offset)
    return Place(f"<{os.path.basename(frame.file)}: {name}>", 0)


def binary(file: str) -> "Binary":
    return _binary(file, os.stat(file).st_mtime_ns if os.path.exists(file) else 0)


@cache
def _binary(file: str, version: int) -> "Binary":
    return Binary(file)


class Binary:
    def __init__(self, file: str) -> None:
        self.file = file
        self._lines: dict[int, Place | None] = {}
        self._rows: dict[int, tuple[list[int], list[Place | None]]] = {}  # by compilation unit
        self._segments: list[tuple[int, int, int]] = []  # offset, length and address
        self._symbols: list[tuple[int, int, str]] | None = None  # address, length and name
        self._has_lines = True

    def line(self, offset: int) -> Place | None:
        """A profile asks for thousands, so the file is opened only for a unit that is new."""
        if offset not in self._lines:
            address = self._address(offset)
            place = next(filter(None, (_at(rows, address) for rows in self._rows.values())), None)
            if place is None and self._has_lines:
                place = self.ask(self._line, offset)
            self._lines[offset] = place
        return self._lines[offset]

    def lines(self, offset: int) -> list[Place]:
        """Its line, and then those that have called the functions that were inlined there."""
        line = self.line(offset)
        return [line, *(self.ask(_inlined_from, offset) or ())] if line else []

    def function(self, offset: int) -> str:
        if self._symbols is None:
            self._symbols = self.ask(_symbols, offset) or []
        address = self._address(offset)
        for start, length, name in self._symbols:
            if 0 <= address - start < length:
                return f"{name}+{address - start:#x}"
        return f"?+{offset:#x}"

    def _address(self, offset: int) -> int:
        found = (at + offset - start for start, n, at in self._segments if 0 <= offset - start < n)
        return next(found, -1)

    def ask(self, question: Any, offset: int) -> Any:
        """`question` is given the ELF file, and the address there."""
        from elftools.common.exceptions import DWARFError, ELFError
        from elftools.elf.elffile import ELFFile

        try:
            with open(self.file, "rb") as stream:
                elf = ELFFile(stream)
                self._segments = self._segments or [
                    (part["p_offset"], part["p_filesz"], part["p_vaddr"])
                    for part in elf.iter_segments("PT_LOAD")
                ]
                return question(elf, self._address(offset))
        except (OSError, ELFError, DWARFError):  # a place is a courtesy, and the run goes on
            return None

    def _line(self, elf: Any, address: int) -> Place | None:
        if not elf.get_section_by_name(".debug_line"):
            self._has_lines = False
            return None
        dwarf = elf.get_dwarf_info(follow_links=False)
        ranges = dwarf.get_aranges()
        at = ranges.cu_offset_at_addr(address) if ranges and ranges.entries else None
        for unit in dwarf.iter_CUs() if at is None else [dwarf.get_CU_at(at)]:
            if unit.cu_offset not in self._rows:
                self._rows[unit.cu_offset] = _rows(dwarf, unit)
            if place := _at(self._rows[unit.cu_offset], address):
                return place
        return None


def _at(rows: tuple[list[int], list[Place | None]], address: int) -> Place | None:
    addresses, places = rows
    row = bisect_right(addresses, address)
    return places[row - 1] if row else None


def _symbols(elf: Any, _: int) -> list[tuple[int, int, str]]:
    table = elf.get_section_by_name(".symtab") or elf.get_section_by_name(".dynsym")
    symbols = table.iter_symbols() if table else ()
    return [(each["st_value"], each["st_size"], each.name) for each in symbols if each["st_size"]]


def _inlined_from(elf: Any, address: int) -> list[Place]:
    dwarf = elf.get_dwarf_info(follow_links=False)
    ranges = dwarf.get_aranges()
    at = ranges.cu_offset_at_addr(address) if ranges and ranges.entries else None
    if at is None:
        return []
    unit = dwarf.get_CU_at(at)
    names = _files(dwarf.line_program_for_CU(unit), unit)
    return [
        Place(names[entry.attributes["DW_AT_call_file"].value], line.value)
        for entry in unit.iter_DIEs()
        if (line := entry.attributes.get("DW_AT_call_line"))
        and entry.tag == "DW_TAG_inlined_subroutine"
        and any(start <= address < end for start, end in _extent(dwarf, unit, entry.attributes))
    ][::-1]


def _extent(dwarf: Any, unit: Any, attributes: Any) -> Iterator[tuple[int, int]]:
    if "DW_AT_high_pc" in attributes:
        low, high = attributes["DW_AT_low_pc"].value, attributes["DW_AT_high_pc"]
        yield low, high.value + (0 if "addr" in high.form else low)
    elif "DW_AT_ranges" in attributes:
        base = getattr(unit.get_top_DIE().attributes.get("DW_AT_low_pc"), "value", 0)
        offset = attributes["DW_AT_ranges"].value
        for part in dwarf.range_lists().get_range_list_at_offset(offset, unit):
            if hasattr(part, "base_address"):
                base = part.base_address
            else:
                shift = 0 if part.is_absolute else base
                yield shift + part.begin_offset, shift + part.end_offset


def _files(program: Any, unit: Any) -> list[str]:
    home = unit.get_top_DIE().attributes.get("DW_AT_comp_dir")
    base = b"" if home is None else home.value
    first = 0 if program["version"] >= 5 else 1  # what the tables are numbered from
    folders = [base] * first + list(program["include_directory"])
    files = [b""] * first + [
        os.path.join(base, folders[each.dir_index], each.name) for each in program["file_entry"]
    ]
    return [os.path.normpath(os.fsdecode(each)) for each in files]


def _rows(dwarf: Any, unit: Any) -> tuple[list[int], list[Place | None]]:
    """The addresses at which the line changes, and the line from each on."""
    program = dwarf.line_program_for_CU(unit)
    if program is None:
        return [], []
    names = _files(program, unit)
    states = [entry.state for entry in program.get_entries() if entry.state]
    states.sort(key=lambda state: (state.address, not state.end_sequence))
    places = [
        None if s.end_sequence or not s.line else Place(names[s.file], s.line) for s in states
    ]
    return [state.address for state in states], places

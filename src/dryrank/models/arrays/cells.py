"""An array's registers, and one beat: values move, then the cells that have all theirs work."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dryrank import wording
from dryrank.errors import InputError, unknown
from dryrank.models.arrays.overflow import checked
from dryrank.models.arrays.wiring import OUTSIDE, Grid

Cell = Callable[..., Mapping[str, Any]]


class Design(NamedTuple):
    """The arguments of `dryrank.systolic` that describe the array."""

    cell: Any
    grid: Grid
    flows: Mapping[str, str]
    inputs: Mapping[str, Any]
    memory: Mapping[str, Any]
    beats: int | None = None
    may_overflow: bool = False  # nobody has bounded its numbers beforehand


class Flow:
    """A register whose value moves on at each beat, with the streams that feed and drain it."""

    def __init__(self, name: str, sources: NDArray[np.intp], streams: Any, full: bool) -> None:
        self.sources = sources
        self.present = np.full(len(sources), full)
        self.entries = np.flatnonzero(sources == OUTSIDE)
        self.exits = np.setdiff1d(np.arange(len(sources)), sources)
        self.feed, self.fed = _table(name, streams, len(self.entries))
        self.drained: list[list[Any]] = [[] for _ in self.exits]

    def advance(self, values: NDArray[Any], beat: int) -> NDArray[Any]:
        values, self.present = values[self.sources], self.present[self.sources]
        if beat < len(self.feed):
            values[self.entries], self.present[self.entries] = self.feed[beat], self.fed[beat]
        else:
            self.present[self.entries] = False
        return values

    def drain(self, values: NDArray[Any]) -> None:
        lanes = np.flatnonzero(self.present[self.exits])
        for lane, value in zip(lanes.tolist(), values[self.exits[lanes]].tolist(), strict=True):
            self.drained[lane].append(value)
        self.present[self.exits] = False


def _table(name: str, streams: Any, lanes: int) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """By beat and lane: what enters, and whether anything does."""
    if streams is None:
        streams = [[]] * lanes
    if not _is_list(streams) or len(streams) != lanes or not all(map(_is_list, streams)):
        cells = wording.count(lanes, "cell")
        raise InputError(f"input {name!r} enters at {cells}, and needs a list with a list for each")
    beats = max(map(len, streams), default=0)
    fed = np.zeros((lanes, beats), bool)
    for lane, stream in enumerate(streams):
        fed[lane, : len(stream)] = [value is not None for value in stream]
    given = np.array([value for stream in streams for value in stream if value is not None])
    if given.ndim > 1 or given.dtype.kind in "SU":
        raise InputError(f"input {name!r} takes a number, or None, for each beat")
    feed = np.zeros(fed.shape, given.dtype if len(given) else bool)
    feed[fed] = given
    end = np.flatnonzero(fed.any(axis=0)).max(initial=-1) + 1  # gaps at the end take no beats
    return feed.T[:end], fed.T[:end]


def _is_list(given: object) -> bool:
    return hasattr(given, "__len__")


class Frame(NamedTuple):
    """The array at the end of a beat."""

    busy: list[bool]
    registers: dict[str, list[Any]]  # None where a flow has a gap


class Cells:
    def __init__(self, design: Design) -> None:
        grid = self.grid = design.grid
        self.shown = checked if design.may_overflow else np.asarray
        for name in design.inputs.keys() - design.flows.keys():
            raise unknown("flow", name, design.flows)
        self.flows = {
            name: Flow(name, grid.sources(way), design.inputs.get(name), name in design.memory)
            for name, way in design.flows.items()
        }
        self.registers: dict[str, NDArray[Any]] = {}
        for name in {**design.flows, **design.memory}:
            values = self._by_cell(f"memory {name!r}", design.memory.get(name, False))
            fed = self.flows[name].feed if name in self.flows else values
            self.registers[name] = values.astype(np.result_type(values, fed))
        functions = self._by_cell("the table of cells", design.cell)
        self.kinds = {function: functions == function for function in dict.fromkeys(functions)}
        if not all(map(callable, self.kinds)):
            raise InputError("a cell is a function; unlike cells are a table of functions")
        self.busy = np.zeros(grid.cells, bool)
        self.activity: list[int] = []  # the cells that worked, by beat

    def _by_cell(self, what: str, given: object) -> NDArray[Any]:
        try:
            return np.broadcast_to(np.asarray(given), self.grid.shape).flatten()
        except ValueError:
            raise InputError(f"{what} does not have the shape of {self.grid}") from None

    def is_drained(self) -> bool:
        beat = len(self.activity)
        return not any(beat < len(f.feed) or f.present.any() for f in self.flows.values())

    def beat(self) -> None:
        self.busy = np.ones(self.grid.cells, bool)
        for name, flow in self.flows.items():
            self.registers[name] = flow.advance(self.registers[name], len(self.activity))
            self.busy &= flow.present
        for function, chosen in self.kinds.items():
            working = np.flatnonzero(self.busy & chosen)
            if len(working):
                self._apply(function, working)
        self.activity.append(int(np.count_nonzero(self.busy)))

    def drain(self) -> None:
        """Let out what has reached the far edge."""
        for name, flow in self.flows.items():
            flow.drain(self.registers[name])

    def _apply(self, cell: Cell, working: NDArray[np.intp]) -> None:
        changes = cell(**{name: self.shown(each[working]) for name, each in self.registers.items()})
        if not isinstance(changes, Mapping):
            raise InputError("a cell returns a dict of the registers that it changes")
        for name, changed in changes.items():
            if name not in self.registers:
                raise unknown("register", str(name), self.registers)
            # A register that began as the integer 0 must not truncate a sum of floats.
            kind = np.result_type(self.registers[name], np.asarray(changed))
            self.registers[name] = self.registers[name].astype(kind, copy=False)
            self.registers[name][working] = changed

    def frame(self) -> Frame:
        registers = {name: values.tolist() for name, values in self.registers.items()}
        for name, flow in self.flows.items():
            pairs = zip(registers[name], flow.present, strict=True)
            registers[name] = [value if present else None for value, present in pairs]
        return Frame(self.busy.tolist(), registers)

"""Draw a network as SVG, with its links coloured by load."""

import random
import re
from collections.abc import Callable, Iterator, Mapping
from html import escape
from math import hypot
from typing import NamedTuple

from dryrank import wording
from dryrank.machine.topologies.base import Topology
from dryrank.machine.topologies.switched import Fabric, Multistage
from dryrank.report.network.layout import Point, layout

MAX_LINES = 2_500  # past this, neighbouring vertices are drawn as one
MAX_VISITED = 40_000  # links looked at, apart from those with a load

_MARGIN, _FOOT = 34, 40
_IDLE, _NODE, _SWITCH, _INK = "#a3aab5", "#2f6fb3", "#6b7280", "#7b8491"
_HEAT = ("#f2c14e", "#ee9a3a", "#e56f2d", "#d1422b", "#a8172b")
_NOT_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


class _Line(NamedTuple):
    load: float
    one: int
    other: int


def picture(
    network: Topology,
    loads: Mapping[int, float] | None = None,
    label: Callable[[float], str] = wording.number,
    unit: str = "load",
) -> str:
    """An SVG document. `loads` are by channel, and a link shows the greater of its two."""
    return _Canvas(network, loads or {}, label).render(unit)


def _text(text: str) -> str:
    return escape(_NOT_XML.sub("\ufffd", text))


def _lines(network: Topology, loads: Mapping[int, float]) -> Iterator[_Line]:
    """Every link, or of a big network a sample and the busiest."""
    count = network.channels // 2
    numbers = set(random.Random(0).sample(range(count), min(count, MAX_VISITED)))
    numbers.update(c // 2 for c in sorted(loads, key=loads.__getitem__)[-MAX_VISITED:])
    for number in sorted(numbers):
        if ends := network.link(number):
            load = max(loads.get(2 * number, 0), loads.get(2 * number + 1, 0))
            if ends[0] != ends[1]:
                yield _Line(load, *ends)
    if isinstance(network, Fabric):  # The nodes' ports are not channels.
        for node in range(0, network.nodes, -(-network.nodes // MAX_VISITED)):
            if isinstance(network, Multistage):
                yield _Line(0, ~node, network.entry(node))
            elif count == 1:
                yield _Line(loads.get(0, 0), node, network.entry(node))


class _Canvas:
    def __init__(
        self, network: Topology, loads: Mapping[int, float], label: Callable[[float], str]
    ) -> None:
        self.network, self.label = network, label
        self.layout = layout(network)
        self.peak = max(loads.values(), default=0)
        aspect = min(max(self.layout.aspect, 0.08), 4)
        self.width = min(max(70 * self.layout.across, 420), 1000, 900 / aspect)
        self.height = self.width * aspect
        self.lines = list(_lines(network, loads))
        vertices = {end for line in self.lines for end in line[1:]} or {0}
        self.points = {vertex: self.pixel(vertex) for vertex in sorted(vertices)}
        self.radius = min(13, max(1.5, 0.36 * self.width / max(1, self.layout.across)))
        self.merged = len(self.lines) > MAX_LINES
        self.inner: dict[int, float] = {}  # the greatest load inside a merged vertex
        if self.merged:
            self.merge()

    def pixel(self, vertex: int) -> Point:
        x, y = self.layout.place(vertex)
        return _MARGIN + x * self.width, _MARGIN + y * self.height

    def merge(self) -> None:
        """Snap vertices to ever larger cells until few enough lines and cells are left."""
        cell = 6.0
        while True:
            firsts: dict[Point, int] = {}
            deputy = {
                vertex: firsts.setdefault((x // cell, y // cell), vertex)
                for vertex, (x, y) in self.points.items()
            }
            loads: dict[tuple[int, int], float] = {}
            for load, one, other in self.lines:
                ends = min(deputy[one], deputy[other]), max(deputy[one], deputy[other])
                loads[ends] = max(load, loads.get(ends, 0))
            if len(loads) <= MAX_LINES:
                break
            cell *= 1.5
        self.lines = [_Line(load, *ends) for ends, load in loads.items() if ends[0] != ends[1]]
        self.inner = {one: load for (one, other), load in loads.items() if one == other}
        self.points = {
            vertex: ((x + 0.5) * cell, (y + 0.5) * cell) for (x, y), vertex in firsts.items()
        }
        self.radius = min(6, 0.25 * cell)

    def colour(self, load: float) -> str:
        return _HEAT[min(len(_HEAT) - 1, int(len(_HEAT) * load / self.peak))]

    def name(self, vertex: int) -> str:
        return self.network.label(max(vertex, ~vertex))

    def line(self, line: _Line) -> str:
        (x1, y1), (x2, y2) = self.points[line.one], self.points[line.other]
        way = "L"
        if not self.merged and self.layout.bends(line.one, line.other):
            bow = min(0.25, 4.5 * self.radius / (hypot(x2 - x1, y2 - y1) or 1))
            way = f"Q{(x1 + x2) / 2 - bow * (y2 - y1):.1f} {(y1 + y2) / 2 + bow * (x2 - x1):.1f} "
        path = f'<path d="M{x1:.1f} {y1:.1f}{way}{x2:.1f} {y2:.1f}"'
        if not line.load:
            return path + "/>"
        ends = "" if self.merged else f"{self.name(line.one)} – {self.name(line.other)}: "
        weight = min(1.0, self.radius / 6) * (2 + 2.5 * line.load / self.peak)
        return (
            f'{path} stroke="{self.colour(line.load)}" stroke-width="{weight:.1f}">'
            f"<title>{_text(ends + self.label(line.load))}</title></path>"
        )

    def vertex(self, vertex: int) -> str:
        (x, y), r, name = self.points[vertex], self.radius, self.name(vertex)
        is_node = vertex < self.network.nodes
        fill = _NODE if is_node else _SWITCH
        if self.inner.get(vertex):
            fill = self.colour(self.inner[vertex])
        title = "" if self.merged else f"<title>{_text(name)}</title>"
        shape = (
            f'<rect x="{x - r:.1f}" y="{y - r:.1f}" width="{2 * r:.1f}" height="{2 * r:.1f}" '
            f'rx="{r if is_node else r / 5:.1f}" fill="{fill}">{title}</rect>'
        )
        if self.merged or r < 7 or not (is_node or hasattr(self.network, "labels")):
            return shape
        if len(name) <= 3:
            style = f'y="{y + 0.35 * r:.1f}" fill="#fff" font-size="{min(r, 11):.0f}"'
        else:
            style = f'y="{y + r + 12:.1f}" font-size="10"'
        shown = name if len(name) <= 16 else name[:15] + "…"
        return f'{shape}<text x="{x:.1f}" {style}>{_text(shown)}</text>'

    def foot(self, unit: str) -> Iterator[str]:
        y = self.height + 2 * _MARGIN + 8
        caption = self.network.name[-60:] + (", neighbours drawn as one" if self.merged else "")
        yield f'<text x="12" y="{y:.0f}">{_text(caption)}</text>'
        if self.peak:
            for step, colour in enumerate(_HEAT):
                yield f'<path d="M{12 + 18 * step} {y + 12:.0f}h18v10h-18z" fill="{colour}"/>'
            scale = f"{unit}: up to {self.label(self.peak)}"
            yield f'<text x="110" y="{y + 21:.0f}">{_text(scale)}</text>'

    def render(self, unit: str) -> str:
        width, height = self.width + 2 * _MARGIN, self.height + 2 * _MARGIN + _FOOT
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height:.0f}" '
                f'width="{width:.0f}" height="{height:.0f}" role="img" fill="{_INK}" '
                f'aria-label="{_text(self.network.name)}" font-family="sans-serif" font-size="12">',
                f'<g fill="none" stroke="{_IDLE}" stroke-width="{min(1.4, self.radius / 4):.1f}">',
                *map(self.line, sorted(self.lines)),  # the busiest on top
                '</g><g text-anchor="middle">',
                *map(self.vertex, self.points),
                "</g>",
                *self.foot(unit),
                "</svg>\n",
            ]
        )

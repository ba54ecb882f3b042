"""Charts drawn as SVG. Their colours come from the page's style sheet."""

from collections.abc import Iterable, Iterator
from html import escape

from dryrank.report.axes import Scale, fit
from dryrank.report.document import Axis, Gantt, LineChart

COLOURS = 8  # the style sheet defines the classes c0 to c7
WIDTH, LEFT, RIGHT, TOP, BELOW = 860, 84, 28, 26, 46
PLOT = WIDTH - LEFT - RIGHT
MOST_LANES = 256
MOST_MARKERS = 60


def line_chart(chart: LineChart, small: bool = False) -> str:
    plot, height = (PLOT - WIDTH // 2, 200) if small else (PLOT, 260)
    across, up, placed = fit(chart, x_ticks=6 if small else 8, y_ticks=6)
    parts = [_text(LEFT - 8, 16, chart.y.title, "start"), *_x_axis(across, plot, height)]
    for at, label in up.ticks:
        y = TOP + (1 - at) * height
        parts.append(f'<path class="grid" d="M{LEFT} {y:.1f}h{plot}"/>')
        parts.append(_text(LEFT - 8, y + 4, label, "end"))
    for index, series in enumerate(placed):
        points = [(LEFT + x * plot, TOP + (1 - y) * height) for x, y in series.points]
        parts.append(f'<g class="c{index % COLOURS}"><title>{escape(series.name)}</title>')
        if series.style != "dots":
            path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
            parts.append(f'<polyline class="{series.style}" points="{path}"/>')
        if series.style == "dots" or (series.style == "line" and len(points) <= MOST_MARKERS):
            parts += (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3"/>' for x, y in points)
        parts.append("</g>")
    return _svg(chart.title, plot, height, parts)


def gantt(chart: Gantt) -> str:
    lanes = chart.lanes[:MOST_LANES]
    pitch = 24 if len(lanes) <= 24 else 13
    left_out = f"the first {len(lanes)} of {len(chart.lanes):,} rows"
    axis = Axis(left_out if len(lanes) < len(chart.lanes) else "", chart.label)
    across = Scale(axis, [chart.end()], most_ticks=8)
    colours = {kind: index % COLOURS for index, kind in enumerate(chart.kinds())}
    parts = list(_x_axis(across, PLOT, pitch * len(lanes)))
    for row, (name, spans) in enumerate(lanes):
        y = TOP + row * pitch
        parts.append(_text(LEFT - 8, y + pitch / 2 + 3, name, "end"))
        drawn = set()  # of spans thinner than a pixel, one to a pixel is enough
        for span in spans:
            x, width = LEFT + across(span.start) * PLOT, across(span.end - span.start) * PLOT
            if width < 1 and int(x) in drawn:
                continue
            drawn.add(int(x))
            hint = f"{span.name} {chart.label(span.start)} to {chart.label(span.end)}"
            parts.append(
                f'<rect class="c{colours[span.kind]}" x="{x:.1f}" y="{y}" height="{pitch - 3}" '
                f'width="{max(width - 0.6, 1):.1f}"><title>{escape(hint)}</title></rect>'
            )
            if span.name and width > 7 * len(span.name) + 6:
                parts.append(_text(x + width / 2, y + pitch / 2 + 2.5, span.name, "middle inside"))
    return _svg(chart.title, PLOT, pitch * len(lanes), parts)


def _x_axis(scale: Scale, plot: int, height: int) -> Iterator[str]:
    for at, label in scale.ticks:
        x = LEFT + at * plot
        yield f'<path class="grid" d="M{x:.1f} {TOP}v{height}"/>'
        yield _text(x, TOP + height + 18, label, "middle")
    yield _text(LEFT + plot / 2, TOP + height + 40, scale.axis.title, "middle")


def _text(x: float, y: float, text: str, classes: str) -> str:
    return f'<text class="{classes}" x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'


def _svg(title: str, plot: int, height: int, parts: Iterable[str]) -> str:
    return (
        f'<svg class="chart" viewBox="0 0 {LEFT + plot + RIGHT} {TOP + height + BELOW}" '
        f'role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'
    )

"""Draw a small task graph level by level, with its critical path picked out."""

from html import escape
from itertools import pairwise

from dryrank.models.graphs.measures import Measures
from dryrank.models.graphs.task_graph import TaskGraph

MOST_ACROSS, MOST_LEVELS, MOST_EDGES = 80, 24, 2000
WIDTH, PITCH, BOX_HEIGHT, LETTER = 860, 62, 22, 6.5
PLAIN, CRITICAL = "#3580c9", "#e08a1e"
PEN, CRITICAL_PEN = 'stroke="#83898f" opacity=".6"', f'stroke="{CRITICAL}" stroke-width="2.5"'


def parallel_form_picture(graph: TaskGraph, measures: Measures) -> str:
    """SVG, or nothing if the graph is too large to be read that way."""
    if measures.width > MOST_ACROSS or measures.height > MOST_LEVELS or measures.edges > MOST_EDGES:
        return ""
    number = {name: task for task, name in enumerate(graph.names)}
    path = [number[name] for name in measures.critical_path]
    critical_edges = set(pairwise(path))
    across: dict[int, float] = {}
    down: dict[int, float] = {}
    boxes = []

    def under_parents(task: int) -> float:
        above = [across[parent] for parent in graph.parents[task]]
        return sum(above) / len(above) if above else 0.0

    for depth, level in enumerate(measures.levels):
        room = WIDTH / len(level)
        for column, task in enumerate(sorted((number[name] for name in level), key=under_parents)):
            x, y = across[task], down[task] = (column + 0.5) * room, depth * PITCH + 4
            hint = f"{graph.names[task]}: {graph.costs[task]:g}"
            colour = CRITICAL if task in path else PLAIN
            boxes.append(_box(x, y, room - 3, str(graph.names[task]), hint, colour))
    lines = []
    for task, parents in enumerate(graph.parents):
        for parent in parents:
            start = f"{across[parent]:.1f} {down[parent] + BOX_HEIGHT}"
            pen = CRITICAL_PEN if (parent, task) in critical_edges else PEN
            lines.append(f'<path d="M{start}L{across[task]:.1f} {down[task]}" {pen}/>')
    height = (measures.height - 1) * PITCH + BOX_HEIGHT + 8
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" '
        f'role="img" aria-label="Parallel form" font-family="sans-serif" font-size="11" '
        f'text-anchor="middle">{"".join(lines + boxes)}</svg>'
    )


def _box(x: float, y: float, room: float, name: str, hint: str, colour: str) -> str:
    letters = int((room - 6) / LETTER)
    label = name if len(name) <= letters else name[: letters - 1] + "…" if letters > 3 else ""
    width = min(room, max(LETTER * len(label) + 14, BOX_HEIGHT))
    return (
        f'<g><title>{escape(hint)}</title><rect x="{x - width / 2:.1f}" y="{y}" rx="4" '
        f'width="{width:.1f}" height="{BOX_HEIGHT}" fill="{colour}"/>'
        f'<text x="{x:.1f}" y="{y + 15}" fill="#fff">{escape(label)}</text></g>'
    )

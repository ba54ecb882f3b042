"""What the models' pages have in common."""

from collections.abc import Sequence

from dryrank import wording
from dryrank.models.workers import Stint
from dryrank.report import document as doc

MOST_ROWS, MOST_LANES, MOST_STINTS, MOST_POINTS = 16, 32, 2000, 512


def table(columns: Sequence[str], rows: Sequence[Sequence[str | float]]) -> list[doc.Block]:
    """The first rows of a long table."""
    shown: list[doc.Block] = [doc.Table(columns, rows[:MOST_ROWS])]
    if len(rows) > MOST_ROWS:
        shown.append(doc.Text(f"and {wording.count(len(rows) - MOST_ROWS, 'more row')}"))
    return shown


def gantt(stints: Sequence[Stint], lane: str, label: doc.Label) -> list[doc.Block]:
    """Nothing if the chart would be too crowded to read."""
    ranks = sorted({stint.rank for stint in stints})
    if not 0 < len(stints) <= MOST_STINTS or len(ranks) > MOST_LANES:
        return []
    many = len({stint.name for stint in stints}) > 8  # the colours that there are
    spans: dict[int, list[doc.Span]] = {rank: [] for rank in ranks}
    for rank, start, end, name in stints:
        if end > start:
            spans[rank].append(doc.Span(start, end, name, "work" if many else name))
    return [doc.Gantt("", [(f"{lane} {rank}", spans[rank]) for rank in ranks], label)]


def profile(title: str, counts: Sequence[int], unit: str) -> doc.LineChart:
    """Counts by step. Past MOST_POINTS steps, a point is the mean of several."""
    width = max(1, -(-len(counts) // MOST_POINTS))
    groups = ((first, counts[first : first + width]) for first in range(0, len(counts), width))
    points = [(first + 1, sum(group) / len(group)) for first, group in groups]
    return doc.LineChart(title, [doc.Series("", points)], doc.Axis(unit))


def glimpse(value: object) -> str:
    text = " ".join(str(value).split())
    return text if len(text) <= 70 else text[:69] + "…"

"""The supersteps of a BSP run, and a machine's g and l."""

from collections.abc import Sequence

from dryrank import wording
from dryrank.models.bsp.supersteps import Superstep
from dryrank.report import document as doc
from dryrank.report.models import parts
from dryrank.wording import duration


def parameters(g: float, l: float) -> str:  # noqa: E741
    return f"g = {duration(g)} a byte, l = {duration(l)}"


def superstep_blocks(supersteps: Sequence[Superstep], machine_parameters: str) -> list[doc.Block]:
    rows = [
        (number, duration(step.w), wording.size(step.h), duration(step.cost), duration(step.time))
        for number, step in enumerate(supersteps, 1)
    ]
    spans, start = [], 0.0
    for number, step in enumerate(supersteps[: parts.MOST_POINTS], 1):
        name, worked, end = f"superstep {number}", start + step.w, start + step.time
        spans += [doc.Span(start, worked, name, "w"), doc.Span(worked, end, name, "sync")]
        start = end
    facts = [
        ("cost", duration(sum(step.cost for step in supersteps))),
        ("with", machine_parameters),
    ]
    return [
        *parts.table(["superstep", "w", "h", "w + g·h + l", "time"], rows),
        doc.Facts(facts),
        doc.PageOnly([doc.Gantt("Supersteps", [("all ranks", spans)], duration)]),
    ]

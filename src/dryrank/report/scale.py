"""A scaling study: a table and curves for each machine, and what they mean."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from dryrank import wording
from dryrank.analysis.scaling import POOR_FIT, Curve, Point
from dryrank.report import document as doc

SUPERLINEAR = 1.1  # an efficiency that needs explaining
MOST_FAILURES = 5
RANKS = doc.Axis("ranks", log=True, base=2)


def scale_document(
    curves: Sequence[Curve], weak: bool, efficiency: float, notes: Sequence[str]
) -> doc.Document:
    runs = [run for curve in curves for run in curve.runs]
    blocks: list[doc.Block] = []
    for curve in curves:
        if len(curves) > 1:
            blocks.append(doc.Heading(curve.name))
        blocks.append(_table(curve, weak))
        if facts := list(_facts(curve, weak, efficiency)):
            blocks.append(doc.Facts(facts))
        if curve.rise:
            blocks.append(_rise_warning(*curve.rise))
    warnings = dict.fromkeys(warning for run in runs for warning in run.warnings)
    blocks += (doc.Notice("warning", f"warning: {text}") for text in list(warnings)[:MOST_FAILURES])
    if remarks := [*_baseline(curves, weak), *notes]:
        blocks.append(doc.Text(" ".join(remarks)))
    charts = list(_charts(curves, weak)) if any(curve.fit for curve in curves) else []
    # Machines are compared first, and then each has its own section.
    blocks = [*charts, *blocks] if len(curves) > 1 else [*blocks, *charts]
    blocks[:0] = _failures(runs, len(curves) > 1)
    verdict = _verdict(curves, weak, efficiency)
    return doc.Document("dryrank.scale", verdict, blocks, failed=any(run.error for run in runs))


def _verdict(curves: Sequence[Curve], weak: bool, efficiency: float) -> str:
    runs = [run for curve in curves for run in curve.runs]
    if failed := sum(bool(run.error) for run in runs):
        return f"{failed} of {wording.count(len(runs), 'run')} failed"
    if weak and len(curves) > 1:
        most = runs[-1].ranks
        runs = [run for run in runs if run.ranks == most]
    best = min(runs, key=lambda run: run.time or 0)
    fastest = f"{wording.duration(best.time or 0)} on {wording.count(best.ranks, 'rank')}"
    if len(curves) > 1:
        return f"{best.machine} is fastest, with {fastest}"
    largest = curves[0].largest_efficient
    if largest is None or len(runs) == 1:
        return f"predicted time {fastest}"
    kept = f"keeps {wording.percent(efficiency)} efficiency up to {wording.count(largest, 'rank')}"
    return f"weak scaling {kept}" if weak else f"{kept}; fastest with {fastest}"


def _table(curve: Curve, weak: bool) -> doc.Table:
    def cell(value: float | None, label: doc.Label = wording.number) -> str:
        return "" if value is None else label(value)

    columns: dict[str, Callable[[Point], str]] = {
        "ranks": lambda run: cell(run.ranks),
        "nodes": lambda run: cell(run.nodes),
        "time": lambda run: cell(run.time, wording.duration) or "–",
        "spread": lambda run: cell(run.spread or None, wording.percent),
        "scaled speedup" if weak else "speedup": lambda run: cell(run.speedup),
        "efficiency": lambda run: cell(run.efficiency, wording.percent),
        "core-hours": lambda run: cell(run.core_hours),
        "node-hours": lambda run: cell(run.node_hours),
        "memory a node": lambda run: cell((run.memory or {}).get("node"), wording.size),
        "": lambda run: "failed" if run.error else "",
    }
    shown = {name: text for name, text in columns.items() if any(map(text, curve.runs))}
    rows = [[text(run) for text in shown.values()] for run in curve.runs]
    marked = [row for row, run in enumerate(curve.runs) if run.ranks == curve.largest_efficient]
    return doc.Table(tuple(shown), rows, marked=marked)


def _facts(curve: Curve, weak: bool, efficiency: float) -> Iterator[tuple[str, str]]:
    if curve.fit is None or curve.largest_efficient is None:
        return
    share = f"{wording.number(100 * curve.fit.fraction)}%"
    if curve.fit.misfit > POOR_FIT:
        share += f", a poor fit: Amdahl's law is up to {wording.percent(curve.fit.misfit)} off"
    yield "serial fraction", share
    if curve.speedup_limit:
        limit = wording.number(curve.speedup_limit)
        yield "Amdahl's limit", f"{limit} times " * (limit != "1") + "one rank's speed"
    last = max(run.ranks for run in curve.runs if run.efficiency)
    reach = "at least " if curve.largest_efficient == last else "up to "
    ranks = wording.count(curve.largest_efficient, "rank")
    yield f"{wording.percent(efficiency)} efficiency", reach + ranks


def _rise_warning(before: float, last: float) -> doc.Notice:
    rise = f"from {wording.number(100 * before)}% to {wording.number(100 * last)}%"
    why = (
        "Some cost grows with the ranks, so Amdahl's law gives no limit, and more ranks may "
        "be slower. `dryrank run --profile` on the largest count shows the line."
    )
    headline = f"warning: the serial fraction rises, {rise} over the last two counts"
    return doc.Notice("warning", headline, [doc.Text(why)])


def _failures(runs: Sequence[Point], name_machines: bool) -> Iterator[doc.Notice]:
    alike = defaultdict(list)
    for run in runs:
        if run.error:
            alike[run.machine, run.error].append(run.ranks)
    for (machine, error), counts in list(alike.items())[:MOST_FAILURES]:
        where = f"-n {wording.spans(counts)}" + (f" on {machine}" if name_machines else "")
        yield doc.Notice("error", f"failed with {where}", [doc.Text(error)])
    if len(alike) > MOST_FAILURES:
        more = wording.count(len(alike) - MOST_FAILURES, "more failure")
        yield doc.Notice("error", f"{more}: --json and --csv have them all")


def _baseline(curves: Sequence[Curve], weak: bool) -> Iterator[str]:
    if weak:
        yield "Weak scaling: the problem is taken to grow in proportion to the ranks."
        runs = (run for curve in curves for run in curve.runs)
        if any((run.efficiency or 0) > SUPERLINEAR + (run.spread or 0) for run in runs):
            yield "Efficiency over 100% suggests that it does not. If it is fixed, pass --strong."
    firsts = [next((run for run in curve.runs if not run.error), None) for curve in curves]
    for ranks, took_time in dict.fromkeys((run.ranks, bool(run.time)) for run in firsts if run):
        if not took_time:
            yield (
                f"The run on {wording.count(ranks, 'rank')} takes no time, so there is no speedup: "
                "measure compute, or declare it with dryrank.compute()."
            )
        elif ranks > 1:
            yield f"Speedup is counted from the run on {ranks:,} ranks, taken as {ranks:,}."
    measured = (run for curve in curves for run in curve.runs if run.spread)
    if not weak and any((run.efficiency or 0) > SUPERLINEAR + run.spread for run in measured):
        yield (
            "Efficiency over 100% may come from this computer's caches, which hold more of a "
            "smaller share of the data."
        )


def _charts(curves: Sequence[Curve], weak: bool) -> Iterator[doc.Block]:
    def lines(value: Callable[[Point], float | None]) -> list[doc.Series]:
        return [
            doc.Series(c.name, [(run.ranks, y) for run in c.runs if (y := value(run)) is not None])
            for c in curves
        ]

    counts = sorted({run.ranks for curve in curves for run in curve.runs if run.speedup})
    guides = [doc.Series("ideal", [(n, n) for n in counts], "dashed")]
    if len(curves) == 1 and (fit := curves[0].fit) and fit.fraction and not curves[0].rise:
        guides.append(doc.Series("Amdahl's law", [(n, fit.speedup(n)) for n in counts], "dashed"))
    speedup = doc.LineChart(
        "Scaled speedup" if weak else "Speedup",
        [*lines(lambda run: run.speedup), *guides],
        RANKS,
        doc.Axis(log=True, base=2),
    )
    time = doc.LineChart(
        "Time", lines(lambda run: run.time), RANKS, doc.Axis("", wording.duration, log=not weak)
    )
    efficiency = doc.LineChart(
        "Efficiency", lines(lambda run: run.efficiency), RANKS, doc.Axis("", wording.percent)
    )
    cost = doc.LineChart("Node-hours", lines(lambda run: run.node_hours), RANKS, doc.Axis(log=True))
    # Each machine's speedup has its own baseline, so only times compare machines.
    if len(curves) > 1:
        charts = [time, speedup, efficiency, cost]
    else:
        charts = [efficiency, time, speedup, cost] if weak else [speedup, efficiency, time, cost]
    has_cost = any(run.node_hours for curve in curves for run in curve.runs)
    yield doc.Panels(charts if has_cost else charts[:-1])

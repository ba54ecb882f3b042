"""The summary of a run."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from dryrank import wording
from dryrank.engine.result import Result
from dryrank.formats.run_json import split
from dryrank.report import document as doc
from dryrank.report.findings import notice

if TYPE_CHECKING:
    from dryrank.analysis.profile.profile import Profile

MOST_FINDINGS = 5  # in the terminal
MOST_POINTS = 512


def run_document(
    result: Result, title: str, machine: str, profile: "Profile | None" = None
) -> doc.Document:
    """`machine` is the machine in a few words."""
    notices = [notice(finding) for finding in result.findings]
    failed = result.outcome != "finished"
    blocks: list[doc.Block] = []
    if failed and notices:
        verdict = notices[0].headline
        notices[0] = notices[0]._replace(headline="")
    else:
        ranks, time = wording.count(result.ranks, "rank"), wording.duration(result.time)
        verdict = f"{result.outcome} at {time}" if failed else f"predicted time {time} on {ranks}"
        blocks += _summary(result, machine)
    blocks += notices[:MOST_FINDINGS]
    if rest := notices[MOST_FINDINGS:]:
        more = wording.count(len(rest), "more finding")
        blocks += [doc.Text(f"{more}: --json and --report have them all."), doc.PageOnly(rest)]
    if profile is not None:
        from dryrank.report.explorer.blocks import with_views
        from dryrank.report.profile import profile_blocks

        # A run that failed has no predicted time for a critical path to explain.
        tables = [] if failed else list(profile_blocks(profile))
        blocks += with_views(tables, profile.trace, None if failed else profile.path)
    if not failed and result.ranks > 1 and result.time:
        blocks.append(doc.PageOnly([_by_rank(result)]))
    return doc.Document(title, verdict, blocks, failed)


def _summary(result: Result, machine: str) -> Iterator[doc.Block]:
    if result.time:
        parts = split(result)
        if parts["idle"] < 0.005 * result.time:
            del parts["idle"]
        bars = [(name.replace("idle", "finished early"), time) for name, time in parts.items()]
        yield doc.BarChart("", bars, wording.duration, shares=True)
    facts = [
        ("messages", f"{result.messages:,}, carrying {wording.size(result.bytes)}"),
        ("machine", machine),
    ]
    if result.exit_status:
        facts.append(("exit status", str(result.exit_status)))
    yield doc.Facts(facts)


def _by_rank(result: Result) -> doc.LineChart:
    """Past MOST_POINTS ranks, a point is the mean of several neighbours."""
    width = -(-result.ranks // MOST_POINTS)

    def means(times: list[float]) -> list[tuple[float, float]]:
        groups = ((first, times[first : first + width]) for first in range(0, len(times), width))
        return [(first, sum(group) / len(group)) for first, group in groups]

    series = [
        doc.Series("compute", means(result.computing)),
        doc.Series("communication", means(result.communicating)),
        doc.Series("waiting", means(result.waiting)),
        doc.Series("finish", means(result.finish), "dashed"),
    ]
    return doc.LineChart("Time by rank", series, doc.Axis("rank"), doc.Axis("", wording.duration))

"""The views of a trace. As generators, they are worked out only if a page is rendered."""

from collections.abc import Iterator

from dryrank import wording
from dryrank.analysis.profile.path import Path
from dryrank.analysis.tracing.trace import Trace
from dryrank.report import document as doc
from dryrank.report.explorer.listing import listing_data
from dryrank.report.explorer.matrix import matrix_data
from dryrank.report.explorer.timeline import timeline_data
from dryrank.report.network.picture import picture


def timeline(trace: Trace, path: Path | None) -> Iterator[doc.Block]:
    if len(trace.spans.end):
        yield doc.Heading("Timeline")
        yield doc.Interactive("timeline", timeline_data(trace, path))


def source(trace: Trace, path: Path | None) -> Iterator[doc.Block]:
    if listing := listing_data(trace, path):
        yield doc.Heading("Source")
        yield doc.Interactive("listing", listing)


def traffic(trace: Trace) -> Iterator[doc.Block]:
    if len(trace.messages.size):
        yield doc.Heading("Who sends to whom")
        yield doc.Interactive("matrix", matrix_data(trace))
    if any(trace.link_loads.values()):
        yield doc.Heading("Network")
        yield doc.Figure(
            picture(trace.platform.topology, trace.link_loads, wording.size, "carried")
        )

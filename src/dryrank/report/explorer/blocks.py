"""Put the views of a trace together."""

from collections.abc import Iterator, Sequence

from dryrank import wording
from dryrank.analysis.profile.path import Path
from dryrank.analysis.tracing.trace import Trace
from dryrank.report import document as doc
from dryrank.report.explorer.listing import listing_data
from dryrank.report.explorer.matrix import matrix_data
from dryrank.report.explorer.timeline import timeline_data
from dryrank.report.network.picture import picture


def with_views(tables: Sequence[doc.Block], trace: Trace, path: Path | None) -> list[doc.Block]:
    """A profile's tables between the views, which are worked out only if a page is rendered."""
    return [
        doc.PageOnly(_activity(trace, path)),
        doc.PageOnly([doc.Heading("Profile")] if tables else []),
        *tables,
        doc.PageOnly(_traffic(trace)),
    ]


def _activity(trace: Trace, path: Path | None) -> Iterator[doc.Block]:
    if not len(trace.spans.end):
        return
    yield doc.Heading("Timeline")
    yield doc.Interactive("timeline", timeline_data(trace, path))
    if listing := listing_data(trace, path):
        yield doc.Heading("Source")
        yield doc.Interactive("listing", listing)


def _traffic(trace: Trace) -> Iterator[doc.Block]:
    if len(trace.messages.size):
        yield doc.Heading("Who sends to whom")
        yield doc.Interactive("matrix", matrix_data(trace))
    if any(trace.link_loads.values()):
        network, loads = trace.platform.topology, trace.link_loads
        yield doc.Heading("Network")
        yield doc.Figure(picture(network, loads, wording.size, "carried"))

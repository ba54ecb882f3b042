"""Put the views of a trace together."""

from collections.abc import Iterator

from dryrank import wording
from dryrank.analysis.tracing.trace import Trace
from dryrank.report import document as doc
from dryrank.report.explorer.listing import listing_data
from dryrank.report.explorer.matrix import matrix_data
from dryrank.report.explorer.timeline import Path, timeline_data
from dryrank.report.network.picture import picture


def explorer(trace: Trace, path: Path | None) -> doc.PageOnly:
    """Nothing is worked out unless a page is rendered."""
    return doc.PageOnly(_blocks(trace, path))


def _blocks(trace: Trace, path: Path | None) -> Iterator[doc.Block]:
    if len(trace.spans.end):
        yield doc.Heading("Timeline")
        yield doc.Interactive("timeline", timeline_data(trace, path))
        if listing := listing_data(trace, path):
            yield doc.Heading("Source")
            yield doc.Interactive("listing", listing)
    if len(trace.messages.size):
        yield doc.Heading("Who sends to whom")
        yield doc.Interactive("matrix", matrix_data(trace))
    if any(trace.link_loads.values()):
        yield doc.Heading("Network")
        network = trace.platform.topology
        yield doc.Figure(picture(network, trace.link_loads, wording.size, "carried"))

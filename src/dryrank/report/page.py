"""Render a document as one HTML page that needs no other file and no network."""

from functools import cache
from zlib import crc32

import jinja2

from dryrank.report import svg_charts
from dryrank.report.document import Document
from dryrank.version import __version__


def render(document: Document) -> str:
    return _templates().get_template("page.html").render(document=document)


def fragment(document: Document) -> str:
    """The page's content alone, to stand inside a notebook; its styles reach nothing else."""
    return _templates().get_template("document.html").render(document=document)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("dryrank.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(svg=svg_charts, version=__version__)
    templates.filters["kind"] = lambda block: type(block).__name__
    templates.filters["checksum"] = lambda text: crc32(text.encode())
    return templates

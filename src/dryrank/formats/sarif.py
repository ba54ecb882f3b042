"""Findings as SARIF 2.1.0, which code scanners and editors show beside the source."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

from dryrank.engine.result import Finding, Place
from dryrank.version import __version__

LEVELS = {"error": "error", "warning": "warning", "advice": "note"}


def dumps(findings: Sequence[Finding]) -> str:
    rules = [{"id": kind} for kind in dict.fromkeys(finding.kind for finding in findings)]
    run = {
        "tool": {"driver": {"name": "dryrank", "version": __version__, "rules": rules}},
        "results": [_result(finding) for finding in findings],
    }
    return json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(finding: Finding) -> dict[str, object]:
    paragraphs = [
        finding.message,
        finding.why,
        finding.cure and f"Fix: {finding.cure}",
        finding.replay and f"Replay: {finding.replay}",
    ]
    locations = [
        {"id": number, **_location(place, remark)}
        for number, (place, remark) in enumerate(zip_longest(finding.places, finding.remarks))
    ]
    return {
        "ruleId": finding.kind,
        "level": LEVELS[finding.severity],
        "message": _message("\n\n".join(filter(None, paragraphs))),
        "locations": locations[:1],
        "relatedLocations": locations[1:],
    }


def _location(place: Place, remark: str | None) -> dict[str, object]:
    """A file under the working directory gets a relative path, as scanners of a checkout want."""
    path = Path(place.file).absolute()
    is_inside = path.is_relative_to(Path.cwd())
    uri = quote(path.relative_to(Path.cwd()).as_posix()) if is_inside else path.as_uri()
    physical = {"artifactLocation": {"uri": uri}, "region": {"startLine": place.line}}
    return {"physicalLocation": physical, **({"message": _message(remark)} if remark else {})}


def _message(text: str) -> dict[str, str]:
    """In a message, `[a](b)` would be a link."""
    return {"text": text.replace("](", "] (")}

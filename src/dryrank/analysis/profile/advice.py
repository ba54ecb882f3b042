"""Advice."""

from dryrank.analysis.profile.evidence import Evidence
from dryrank.engine.result import Finding


def advise(evidence: Evidence) -> list[Finding]:
    return []

"""The comment `# dryrank: ignore[KIND]` silences findings of that kind on its line."""

import linecache
import re

from dryrank.engine.result import Finding

_COMMENT = re.compile(r"#\s*dryrank:\s*ignore\[([^\]]*)\]")


def is_silenced(finding: Finding) -> bool:
    comments = (_COMMENT.search(linecache.getline(*place)) for place in finding.places)
    return any(finding.kind in re.split(r"[\s,]+", each[1]) for each in comments if each)

"""The JSON that `--json` writes."""

import json
import math
from collections.abc import Mapping

from dryrank.version import __version__

FORMAT = 1


def dumps(fields: Mapping[str, object]) -> str:
    """One JSON object with a line for each key, led by `format` and `version`."""
    stamped = {"format": FORMAT, "version": __version__, **fields}
    lines = (f"  {json.dumps(key)}: {json.dumps(_plain(value))}" for key, value in stamped.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _plain(value: object) -> object:
    """Arrays become lists; infinity and NaN, which JSON lacks, become null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return _plain(value.tolist()) if hasattr(value, "tolist") else value

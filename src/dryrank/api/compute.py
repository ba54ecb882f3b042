"""`dryrank.compute`: work that is declared in place of done."""

import math
import sys


def compute(seconds: float) -> None:
    """Advance the calling rank's clock as if it had worked that long.

    Outside a simulation, such as under real MPI, it does nothing, so one program serves both.
    """
    if not 0 <= seconds < math.inf:
        raise ValueError(f"dryrank.compute takes zero or more seconds, not {seconds!r}")
    tasks = sys.modules.get("dryrank.engine.task")  # no engine is loaded under real MPI
    task = tasks.running.task if tasks else None
    if task is not None:
        task.enter()
        try:
            task.compute(float(seconds))
        finally:
            task.leave()

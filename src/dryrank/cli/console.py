"""Share the terminal with a running program."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from time import monotonic  # bound now, because during a run the module's clocks are virtual

from dryrank import wording
from dryrank.engine.engine import Engine
from dryrank.engine.result import Result

FIRST_WORD = 5.0
LONGEST_SILENCE = 60.0


class Progress:
    """A line now and then, ever more rarely. Whole lines cannot garble the program's output."""

    def __init__(self) -> None:
        self.stream = sys.stderr
        self.began = monotonic()
        self.due = FIRST_WORD

    def __call__(self, engine: Engine) -> None:
        elapsed = monotonic() - self.began
        if elapsed < self.due:
            return
        self.due = elapsed + min(elapsed, LONGEST_SILENCE)
        alive = len({task.owner for task in engine.tasks})
        # A RuntimeError says that this interrupted a rank's own write to the stream.
        with suppress(OSError, RuntimeError):
            self.stream.write(
                f"dryrank: after {elapsed:.0f} s, {wording.duration(engine.queue.now)} simulated, "
                f"{wording.count(engine.network.messages, 'message')}, "
                f"{wording.count(alive, 'rank')} at work\n"
            )
            self.stream.flush()


def ended_by_closed_pipe(result: Result) -> bool:
    """Whether the program failed only because its reader, such as `head`, has seen enough."""
    if result.outcome != "exception" or "BrokenPipeError" not in result.findings[0].message:
        return False
    poller = select.poll()
    poller.register(1, select.POLLERR)
    return bool(poller.poll(0))


@contextmanager
def output_on_standard_error() -> Iterator[None]:
    """Move the descriptor too, which C libraries and child processes write to."""
    import ctypes

    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)
        os.dup2(original, 1)
        os.close(original)

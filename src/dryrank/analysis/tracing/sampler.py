"""Which lines measured compute goes to: a CPU timer looks at the running rank now and then."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from time import thread_time  # bound now, because during a run the module's clocks are virtual
from types import FrameType

from dryrank.analysis.tracing.sites import ProgramSites
from dryrank.engine.task import running

INTERVAL = 1e-3  # the kernel rounds it up to its tick


@contextmanager
def sampling(sites: ProgramSites) -> Iterator[None]:
    """Only the main thread can have a timer, and another profiler may be using it."""
    main = threading.current_thread() is threading.main_thread()
    if not main or signal.getsignal(signal.SIGPROF) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGPROF, partial(_sample, sites))
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_PROF, INTERVAL, INTERVAL)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)


def _sample(sites: ProgramSites, number: int, frame: FrameType | None) -> None:
    task = running.task
    if task is None or task.calls or task.note is None or not task.compute_scale:
        return
    began, track = thread_time(), task.note
    cpu = began - task.mark
    if cpu <= 0:
        return
    site = sites.at(frame, None, track.site)
    samples = track.samples = track.samples or []
    if samples and samples[-1][0] == site:
        samples.pop()
    samples.append((site, cpu))
    task.mark += thread_time() - began

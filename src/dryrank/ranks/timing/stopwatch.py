"""Measures the bursts of tasks that run in this interpreter."""

import gc
import sys
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from time import thread_time  # bound now, because during a run the module's clocks are virtual
from typing import Any, Self
from zlib import crc32

from dryrank.engine.actors import Actor
from dryrank.engine.task import Task, running
from dryrank.ranks.memory import ledger
from dryrank.ranks.timing import counters, sampler, trimming
from dryrank.ranks.timing.blas import Helper
from dryrank.ranks.timing.cores import in_python, take_turns
from dryrank.ranks.timing.heap import SharedHeap, follows_glibc, keep_freed_pages
from dryrank.ranks.timing.lines import LineSampler
from dryrank.ranks.timing.meter import SteadyMeter
from dryrank.ranks.timing.samples import Samples

# The processor's clock takes a system call to read. In less than this, it keeps pace with the wall.
UNBROKEN = 2e-4
CACHE_RATE = 5e10  # bytes a second: a burst cannot have used more of its arrays than that allows
SHORTEST_WARMED = 4e-6
SHORTEST_SHARED = 5e-5  # a shorter burst neither leaves the cache nor wakes threads

Lap = tuple[float, float, float]  # seconds, objects, elements


@cache
def _number_of(call: str | None) -> int:
    """The same in any process, as a hash is not."""
    return crc32((call or "").encode())


class Stopwatch(SteadyMeter):
    """Use it as a context."""

    def __init__(self, ranks: int, scale: float, samples: Samples | None = None) -> None:
        SteadyMeter.__init__(self, ranks, scale)
        self.helper: Helper | None = None
        self.streams = self.files = False
        self.open_to_mpi: dict[object, int] = {}  # files
        self.lapped = self.ended = self.filed = 0.0
        self.lines = None if samples is None else LineSampler(samples, disturb)
        self.thread = get_ident()
        self.began = self.objects = self.elements = 0.0
        self.compared = self.lost = 0.0  # when the clocks were last compared, and their difference
        self.heap = SharedHeap(ranks)
        self.collecting: Lap | None = None
        self.rank = -1  # whose arrays are in the cache
        self.arrays: dict[int, bytes] = {}  # by rank
        self.turns: dict[int, float] = {}  # by site: how long a rank runs that is woken there
        self.woken_at = 0
        self.turn = 0.0

    def __enter__(self) -> Self:
        counters.install()
        if follows_glibc():
            keep_freed_pages()
            trimming.begin()
        if (node := self.node) is not None:
            self.helper = Helper(node.cores) if node.cores > 1 else None
            self.streams, self.files = bool(node.cache), bool(node.file_tw)
            self.open_to_mpi = node.files.descriptors
            counters.watch(node.cache, node.cores, self.files)
        if "numpy" in sys.modules:
            counters.install_numpy(sys.modules["numpy"])
        gc.callbacks.append(self._on_collection)
        if self.lines is not None:
            self.lines.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        if self.lines is not None:
            self.lines.close()
        gc.callbacks.remove(self._on_collection)
        trimming.end()
        counters.remove()

    def start(self, task: Actor) -> None:
        woken: Task = task  # type: ignore[assignment]
        if self.streams:
            counters.begin_stream(woken.site)
        if task.owner.rank != self.rank:
            self._restore_cache(woken)
        self._go(0.0, 0.0, 0.0)

    def stop(self, task: Actor) -> float:
        objects, elements = counters.objects() - self.objects, counters.elements() - self.elements
        seconds = self._elapsed()  # which may make objects itself
        stopped: Task = task  # type: ignore[assignment]
        self.turn += seconds
        if self.lines is not None:
            self.lines.collect(stopped)
        site = counters.site() ^ _number_of(stopped.doing)  # a line may make several calls
        streamed = 0.0
        if seconds > SHORTEST_SHARED:
            if self.streams:
                held = ledger.peak(task.owner.rank)
                seconds = counters.end_stream(stopped.site, site, seconds, objects, elements, held)
                streamed = counters.bytes_streamed()
            if self.helper is not None:
                seconds = self.helper.on_cores(seconds)
        if task.owner.cores is not None:
            take_turns(stopped, in_python(seconds, objects, elements))
        seconds = self.charge(stopped, site, seconds, objects, elements)
        if (streamed or self.filed) and self.node is not None:
            filed, self.filed = self.filed, 0.0
            seconds = self.node.duration(stopped, stopped.clock, seconds, streamed, filed)
        return seconds

    def pause(self) -> Lap:
        """Return what has been measured so far, for `resume`."""
        objects, elements = counters.objects() - self.objects, counters.elements() - self.elements
        lap = self._elapsed(), objects, elements
        if self.lines is not None and running.task is not None:
            self.lines.collect(running.task)  # a long burst would fill the ring
        return lap

    def resume(self, so_far: Lap) -> None:
        self._go(so_far[0], so_far[1], so_far[2])

    def _go(self, seconds: float, objects: float, elements: float) -> None:
        now = counters.now()
        if self.files and (now > self.ended + UNBROKEN or self.open_to_mpi):
            counters.bytes_filed(1.0, False)  # the simulation's own, such as imports and MPI-IO
            now = counters.now()
        if now > self.compared + UNBROKEN:
            self._compare_clocks()
            now = counters.now()
        self.objects, self.elements = counters.objects() - objects, counters.elements() - elements
        self.began, self.lapped = now - seconds, now
        sampler.open_burst()

    def _elapsed(self) -> float:
        """The time since `began`, but for any in which this thread had no processor."""
        seconds = -sampler.close_burst()
        self.ended = counters.now()
        seconds += self.ended - self.began
        if self.files:
            self.filed += counters.bytes_filed(
                1.0 if self.open_to_mpi else self.ended - self.lapped, True
            )
        if seconds > UNBROKEN and self.began + seconds > self.compared + UNBROKEN:
            lost = self.lost
            self._compare_clocks()  # where a thread is most often pre-empted, so count up to here
            used = self.compared - self.began - (self.lost - lost)
            seconds = self.heap.own_part(min(seconds, used))
        return max(seconds, 1e-9)

    def _compare_clocks(self) -> None:
        self.heap.look()
        used = thread_time()
        self.compared = counters.now()
        self.lost = self.compared - used

    def _restore_cache(self, task: Task) -> None:
        """A real core would have kept the arrays that other ranks have pushed out here."""
        arrays = self.arrays.get(task.owner.rank, b"") if self.arrays else b""
        previous = counters.exchange_arrays(arrays)
        if previous or self.rank in self.arrays:
            self.arrays[self.rank] = previous
            self.turns[self.woken_at] = max(self.turn, 0.9 * self.turns.get(self.woken_at, 0.0))
        self.rank, self.woken_at, self.turn = task.owner.rank, task.site, 0.0
        if arrays:
            turn = self.turns.get(task.site, 1.0)
            if turn > SHORTEST_WARMED:
                counters.warm(turn * CACHE_RATE)

    def _on_collection(self, phase: str, _: Any) -> None:
        """A pass over everybody's objects is not the work of whoever set it off."""
        task = running.task
        if phase == "start" and get_ident() == self.thread and task is not None and not task.calls:
            self.collecting = self.pause()
            disturb()
        elif self.collecting is not None:
            self.resume(self.collecting)
            self.collecting = None


@contextmanager
def unmeasured() -> Iterator[None]:
    """Leave a block out of the running task's compute, and give no other task a turn for it."""
    task: Any = running.task
    so_far = task.meter.pause() if isinstance(task.meter, Stopwatch) else None
    task.calls += 1
    try:
        yield
    finally:
        task.calls -= 1
        if so_far is not None:
            task.meter.resume(so_far)


def disturb() -> None:
    """Note that something of ours has interrupted the running task's burst."""
    task: Any = running.task
    if task is not None and not task.calls and isinstance(task.meter, Stopwatch):
        task.meter.disturbed = True

"""Tells the observer of the buffers of calls that send nothing."""

from dryrank.engine.actors import Operation
from dryrank.mpi.buffers.buffer import Buffer
from dryrank.mpi.state import running, universe


def note_use(buffer: Buffer, writes: bool, until: Operation | None = None) -> Buffer:
    observer = universe().observer
    if observer is not None:
        observer.buffer_used(running(), buffer, writes, until)
    return buffer

"""One performance, which the user sees, and then any number of rehearsals, which leave no trace."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Self

from dryrank.faults.isolation.files import Journal
from dryrank.faults.isolation.recording import Recording


class Stage:
    def __init__(self) -> None:
        self.journal = Journal()
        self.recording = Recording(sys.stdin)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.journal.close()

    @contextmanager
    def performance(self, is_only: bool) -> Iterator[None]:
        if is_only:
            yield
            return
        with self.recording.as_input(is_live=True), self.journal.watching():
            yield

    @contextmanager
    def rehearsal(self) -> Iterator[None]:
        self.journal.rewind()
        with _silence(), self.recording.as_input(is_live=False), self.journal.watching():
            yield


@contextmanager
def _silence() -> Iterator[None]:
    """Cover the descriptors too, which C libraries and child processes write to."""
    with ExitStack() as stack:
        _flush()
        nowhere = stack.enter_context(open(os.devnull, "w", encoding="utf-8"))
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            stack.callback(os.close, saved)
            stack.callback(os.dup2, saved, descriptor)
            os.dup2(nowhere.fileno(), descriptor)
        stack.callback(_flush)
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        yield


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream is not None:
            stream.flush()
    ctypes.CDLL(None).fflush(None)

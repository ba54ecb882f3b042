"""Python's tests of whether a path exists, which raise no audit event."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial, update_wrapper
from typing import Any

Function = Callable[..., Any]

_TESTS = ("stat", "lstat", "access")
_CAPABILITIES = (
    os.supports_fd,
    os.supports_dir_fd,
    os.supports_follow_symlinks,
    os.supports_effective_ids,
)


@contextmanager
def tests_diverted(to: Function) -> Iterator[None]:
    """Each test calls `to` with the real function, and then its own arguments."""
    with ExitStack() as stack:
        for name in _TESTS:
            real = getattr(os, name)
            setattr(os, name, _diverted(real, to))
            stack.callback(setattr, os, name, real)
        yield


@cache
def _diverted(real: Function, to: Function) -> Function:
    test = update_wrapper(partial(to, real), real)  # the judge of loops sees through a partial
    for capable in _CAPABILITIES:
        if real in capable:
            capable.add(test)
    return test

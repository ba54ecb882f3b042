"""The file system: real files for the data, and one shared channel for the time."""

from __future__ import annotations

import errno
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from dryrank.engine.actors import Operation
from dryrank.mpi import constants as c
from dryrank.mpi.errors import error
from dryrank.mpi.state import abort, running, universe

_LEAST_DESCRIPTORS = 64

_ERROR_CLASSES = {
    errno.ENOENT: c.ERR_NO_SUCH_FILE,
    errno.EEXIST: c.ERR_FILE_EXISTS,
    errno.EACCES: c.ERR_ACCESS,
    errno.EPERM: c.ERR_ACCESS,
    errno.EROFS: c.ERR_READ_ONLY,
    errno.EISDIR: c.ERR_BAD_FILE,
    errno.ENOTDIR: c.ERR_BAD_FILE,
    errno.ELOOP: c.ERR_BAD_FILE,
    errno.ENAMETOOLONG: c.ERR_BAD_FILE,
    errno.ENOSPC: c.ERR_NO_SPACE,
    errno.EDQUOT: c.ERR_QUOTA,
}


@contextmanager
def as_mpi_errors(path: str) -> Iterator[None]:
    """Report the operating system's errors in MPI's classes."""
    try:
        yield
    except OSError as failure:
        error_class = _ERROR_CLASSES.get(failure.errno or 0, c.ERR_IO)
        raise error(error_class, f"{path}: {failure.strerror}", "exception") from None


class FileSystem:
    """One run's. Requests take the channel in the order in which they reach it."""

    def __init__(self) -> None:
        self.free_at = 0.0
        self.descriptors: dict[object, int] = {}  # least recently used first

    def transfer(self, start: float, seconds: float) -> float:
        """Take the channel for so long, and return when that is over."""
        self.free_at = max(start, self.free_at) + seconds
        return self.free_at

    @cached_property
    def most_descriptors(self) -> int:
        """Half of those that are spare, once each rank has had one for a file of its own."""
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        spare = limit - len(os.listdir("/dev/fd")) - len(universe().processes)
        return max(_LEAST_DESCRIPTORS, spare // 2)

    def close(self) -> None:
        """Close the files that the ranks have left open."""
        while self.descriptors:
            os.close(self.descriptors.popitem()[1])


def start_request(nbytes: int) -> Operation:
    """Time a request that moves so many bytes. The caller has synced, so it is next in line."""
    task, run = running(), universe()
    system, operation = run.own(FileSystem), Operation(task.owner)
    done = task.clock + run.platform.file_latency
    if nbytes:
        done = system.transfer(done, nbytes * run.platform.file_tw)
    operation.begun = task.clock
    operation.complete(done)
    return operation


def request() -> None:
    """Wait for a request that moves no data. What the caller does next is seen in its turn."""
    task = running()
    task.wait(start_request(0))
    task.sync()


class SharedFile:
    """What the ranks that opened a file together share."""

    def __init__(self, path: str, amode: int) -> None:
        self.path = path
        self.amode = amode
        self.pointer = 0  # in bytes of the view's data
        self._key = object()
        self._system = universe().own(FileSystem)
        # Writing through a view with gaps reads the gaps.
        self._access = os.O_RDONLY if amode & c.MODE_RDONLY else os.O_RDWR
        with as_mpi_errors(path):
            creation = os.O_CREAT if amode & c.MODE_CREATE else 0
            first = self._open(creation | (os.O_EXCL if amode & c.MODE_EXCL else 0))
            self._identity = _identity(os.fstat(first))
        if amode & c.MODE_APPEND:
            self.pointer = self.size()

    def _open(self, flags: int = 0) -> int:
        descriptors = self._system.descriptors
        if len(descriptors) >= self._system.most_descriptors:
            os.close(descriptors.pop(next(iter(descriptors))))
        descriptors[self._key] = os.open(self.path, self._access | flags, 0o666)
        return descriptors[self._key]

    def _descriptor(self) -> int:
        """With more files than descriptors, as on a million ranks, it is found by name again."""
        descriptors = self._system.descriptors
        if self._key in descriptors:
            descriptors[self._key] = descriptors.pop(self._key)
            return descriptors[self._key]
        if not (os.path.exists(self.path) and _identity(os.stat(self.path)) == self._identity):
            reason = (
                f"{self.path} was renamed or deleted while open, which dryrank cannot follow "
                f"among over {self._system.most_descriptors:,} open files; raise `ulimit -Hn`"
            )
            abort(c.ERR_UNSUPPORTED_OPERATION, reason, "unsupported")
        return self._open()

    def size(self) -> int:
        with as_mpi_errors(self.path):
            return os.fstat(self._descriptor()).st_size

    def resize(self, size: int) -> None:
        with as_mpi_errors(self.path):
            os.ftruncate(self._descriptor(), size)

    def read_into(self, target: memoryview, offset: int) -> None:
        """Fill memory from the file, as far as the file goes."""
        with as_mpi_errors(self.path):
            while target and (got := os.preadv(self._descriptor(), [target], offset)):
                target, offset = target[got:], offset + got

    def write(self, data: memoryview, offset: int) -> None:
        with as_mpi_errors(self.path):
            while data:
                put = os.pwrite(self._descriptor(), data, offset)
                data, offset = data[put:], offset + put

    def close(self) -> None:
        with as_mpi_errors(self.path):
            if self._key in self._system.descriptors:
                os.close(self._system.descriptors.pop(self._key))
            if self.amode & c.MODE_DELETE_ON_CLOSE:
                os.unlink(self.path)


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino

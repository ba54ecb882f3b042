"""The methods of `MPI.File` that read and write."""

from __future__ import annotations

from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.calls import call
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle
from dryrank.mpi.io.opening import Access, Opening, Pointer
from dryrank.mpi.requests import Request
from dryrank.mpi.status import Status

READ, WRITE = False, True


class FileAccess(Handle):
    """Every pairing of a direction, a place to start, and a way to wait."""

    def _opening(self) -> Opening:
        opening: Opening = self._live()
        if opening.closed:
            raise error(c.ERR_FILE, "the file has been closed")
        return opening

    @call
    def Read_at(self, offset: int, buf: Any, status: Status | None = None) -> None:
        """Read at an offset."""
        self._opening().complete(Access(READ, offset, buf), status)

    @call
    def Iread_at(self, offset: int, buf: Any) -> Request:
        """Start reading at an offset."""
        return self._opening().post(Access(READ, offset, buf))

    @call
    def Write_at(self, offset: int, buf: Any, status: Status | None = None) -> None:
        """Write at an offset."""
        self._opening().complete(Access(WRITE, offset, buf), status)

    @call
    def Iwrite_at(self, offset: int, buf: Any) -> Request:
        """Start writing at an offset."""
        return self._opening().post(Access(WRITE, offset, buf))

    @call
    def Read_at_all(self, offset: int, buf: Any, status: Status | None = None) -> None:
        """Read at an offset, with all ranks."""
        self._opening().complete(Access(READ, offset, buf, collective=True), status)

    @call
    def Iread_at_all(self, offset: int, buf: Any) -> Request:
        """Start reading at an offset, with all ranks."""
        return self._opening().post(Access(READ, offset, buf, collective=True))

    @call
    def Read_at_all_begin(self, offset: int, buf: Any) -> None:
        """Begin `Read_at_all`."""
        self._opening().begin(Access(READ, offset, buf, collective=True))

    @call
    def Read_at_all_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Read_at_all`."""
        self._opening().finish(status)

    @call
    def Write_at_all(self, offset: int, buf: Any, status: Status | None = None) -> None:
        """Write at an offset, with all ranks."""
        self._opening().complete(Access(WRITE, offset, buf, collective=True), status)

    @call
    def Iwrite_at_all(self, offset: int, buf: Any) -> Request:
        """Start writing at an offset, with all ranks."""
        return self._opening().post(Access(WRITE, offset, buf, collective=True))

    @call
    def Write_at_all_begin(self, offset: int, buf: Any) -> None:
        """Begin `Write_at_all`."""
        self._opening().begin(Access(WRITE, offset, buf, collective=True))

    @call
    def Write_at_all_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Write_at_all`."""
        self._opening().finish(status)

    @call
    def Read(self, buf: Any, status: Status | None = None) -> None:
        """Read at this rank's pointer."""
        self._opening().complete(Access(READ, Pointer.OWN, buf), status)

    @call
    def Iread(self, buf: Any) -> Request:
        """Start reading at this rank's pointer."""
        return self._opening().post(Access(READ, Pointer.OWN, buf))

    @call
    def Write(self, buf: Any, status: Status | None = None) -> None:
        """Write at this rank's pointer."""
        self._opening().complete(Access(WRITE, Pointer.OWN, buf), status)

    @call
    def Iwrite(self, buf: Any) -> Request:
        """Start writing at this rank's pointer."""
        return self._opening().post(Access(WRITE, Pointer.OWN, buf))

    @call
    def Read_all(self, buf: Any, status: Status | None = None) -> None:
        """Read at this rank's pointer, with all ranks."""
        self._opening().complete(Access(READ, Pointer.OWN, buf, collective=True), status)

    @call
    def Iread_all(self, buf: Any) -> Request:
        """Start reading at this rank's pointer, with all ranks."""
        return self._opening().post(Access(READ, Pointer.OWN, buf, collective=True))

    @call
    def Read_all_begin(self, buf: Any) -> None:
        """Begin `Read_all`."""
        self._opening().begin(Access(READ, Pointer.OWN, buf, collective=True))

    @call
    def Read_all_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Read_all`."""
        self._opening().finish(status)

    @call
    def Write_all(self, buf: Any, status: Status | None = None) -> None:
        """Write at this rank's pointer, with all ranks."""
        self._opening().complete(Access(WRITE, Pointer.OWN, buf, collective=True), status)

    @call
    def Iwrite_all(self, buf: Any) -> Request:
        """Start writing at this rank's pointer, with all ranks."""
        return self._opening().post(Access(WRITE, Pointer.OWN, buf, collective=True))

    @call
    def Write_all_begin(self, buf: Any) -> None:
        """Begin `Write_all`."""
        self._opening().begin(Access(WRITE, Pointer.OWN, buf, collective=True))

    @call
    def Write_all_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Write_all`."""
        self._opening().finish(status)

    @call
    def Read_shared(self, buf: Any, status: Status | None = None) -> None:
        """Read at the shared pointer."""
        self._opening().complete(Access(READ, Pointer.SHARED, buf), status)

    @call
    def Iread_shared(self, buf: Any) -> Request:
        """Start reading at the shared pointer."""
        return self._opening().post(Access(READ, Pointer.SHARED, buf))

    @call
    def Write_shared(self, buf: Any, status: Status | None = None) -> None:
        """Write at the shared pointer."""
        self._opening().complete(Access(WRITE, Pointer.SHARED, buf), status)

    @call
    def Iwrite_shared(self, buf: Any) -> Request:
        """Start writing at the shared pointer."""
        return self._opening().post(Access(WRITE, Pointer.SHARED, buf))

    @call
    def Read_ordered(self, buf: Any, status: Status | None = None) -> None:
        """Read at the shared pointer, in rank order, with all ranks."""
        self._opening().complete(Access(READ, Pointer.ORDERED, buf, collective=True), status)

    @call
    def Read_ordered_begin(self, buf: Any) -> None:
        """Begin `Read_ordered`."""
        self._opening().begin(Access(READ, Pointer.ORDERED, buf, collective=True))

    @call
    def Read_ordered_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Read_ordered`."""
        self._opening().finish(status)

    @call
    def Write_ordered(self, buf: Any, status: Status | None = None) -> None:
        """Write at the shared pointer, in rank order, with all ranks."""
        self._opening().complete(Access(WRITE, Pointer.ORDERED, buf, collective=True), status)

    @call
    def Write_ordered_begin(self, buf: Any) -> None:
        """Begin `Write_ordered`."""
        self._opening().begin(Access(WRITE, Pointer.ORDERED, buf, collective=True))

    @call
    def Write_ordered_end(self, buf: Any, status: Status | None = None) -> None:
        """End `Write_ordered`."""
        self._opening().finish(status)

"""`MPI.File`."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import index
from typing import Any, Self

from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.buffers.buffer import usable
from dryrank.mpi.calls import call
from dryrank.mpi.collective.agreement import barrier
from dryrank.mpi.comm.construction import duplicate
from dryrank.mpi.context import Endpoint, endpoint
from dryrank.mpi.datatypes.datatype import Datatype, lend
from dryrank.mpi.datatypes.predefined import BYTE
from dryrank.mpi.errhandler import (
    handled,
    inherit_errhandler,
)
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.facets import HasErrhandler
from dryrank.mpi.group import Group
from dryrank.mpi.handle import Handle, define, expect, wrap
from dryrank.mpi.info import INFO_NULL, Info, hints
from dryrank.mpi.io.access import FileAccess
from dryrank.mpi.io.opening import Opening, once_for_all
from dryrank.mpi.io.storage import SharedFile, as_mpi_errors, request
from dryrank.mpi.io.view import View

__all__ = ["File"]

Path = os.PathLike[Any] | str | bytes

# MPICH reads these as the name of a file system driver, and not as part of the path.
_DRIVERS = ("ufs:", "nfs:", "lustre:", "gpfs:")


class File(FileAccess, HasErrhandler):
    """A file that the ranks of a communicator have opened together."""

    _kind = "File"

    def _dispose(self) -> None:
        self.Close()

    @classmethod
    @call
    def Open(
        cls, comm: Any, filename: Path, amode: int = c.MODE_RDONLY, info: Info = INFO_NULL
    ) -> Self:
        """Open a file, with all ranks."""
        path, given = _path(filename), hints(info)
        with _errors_to_file_null():
            file = wrap(cls, _open(endpoint(expect(comm, Handle)), path, amode))
        file._core.hints = given
        inherit_errhandler(FILE_NULL, file)
        return file

    @call
    def Close(self) -> None:
        """Close the file, with all ranks."""
        opening = self._opening()
        request()
        once_for_all(opening.end, opening.file.close)
        opening.closed = True
        attributes.forget(self)
        self._release()

    @classmethod
    @call
    def Delete(cls, filename: Path, info: Info = INFO_NULL) -> None:
        """Delete a file."""
        path = _path(filename)
        request()
        with _errors_to_file_null(), as_mpi_errors(path):
            os.unlink(path)

    @call
    def Set_size(self, size: int) -> None:
        """Cut or extend the file to a size in bytes, with all ranks."""
        self._resize(size, lambda _: size)

    @call
    def Preallocate(self, size: int) -> None:
        """Extend the file to at least a size in bytes, with all ranks."""
        self._resize(size, lambda old: max(old, size))

    def _resize(self, size: int, choose: Callable[[int], int]) -> None:
        opening = self._opening()
        file = opening.file
        opening.require_writable()
        if index(size) < 0:
            raise error(c.ERR_ARG, f"a file cannot have {size} bytes")
        request()
        once_for_all(opening.end, lambda: file.resize(choose(file.size())), size=size)

    @call
    def Get_size(self) -> int:
        """Return the size in bytes."""
        file = self._opening().file
        request()
        return file.size()

    @call
    def Sync(self) -> None:
        """Make all ranks' writes visible to all."""
        end = self._opening().end
        request()
        barrier(end, "Sync")

    def Get_amode(self) -> int:
        """Return the mode that the file was opened in."""
        return self._opening().file.amode

    def Get_group(self) -> Group:
        """Return the ranks that opened the file."""
        return wrap(Group, self._opening().end.context.group)

    def Set_info(self, info: Info) -> None:
        """Add hints. They are remembered, and change nothing."""
        self._opening().hints.update(hints(info))

    def Get_info(self) -> Info:
        """Return the hints."""
        return Info.Create(self._opening().hints)

    @call
    def Set_atomicity(self, flag: bool) -> None:
        """Ask for atomic accesses, with all ranks. Here every access is atomic anyway."""
        opening = self._opening()
        once_for_all(opening.end, lambda: None, flag=bool(flag))
        opening.atomic = bool(flag)

    def Get_atomicity(self) -> bool:
        """Tell whether atomic accesses were asked for."""
        return self._opening().atomic

    size = property(Get_size)
    amode = property(Get_amode)
    group = property(Get_group)
    group_size = property(lambda self: self.group.size, doc="How many ranks opened the file.")
    group_rank = property(lambda self: self.group.rank, doc="The caller's rank among them.")
    info = property(Get_info, Set_info)
    atomicity = property(Get_atomicity, Set_atomicity)

    # Views and pointers

    @call
    def Set_view(
        self,
        disp: int = 0,
        etype: Datatype = BYTE,
        filetype: Datatype | None = None,
        datarep: str = "native",
        info: Info = INFO_NULL,
    ) -> None:
        """Choose the bytes that this rank sees, with all ranks, and rewind the pointers."""
        opening = self._opening()
        file = opening.file
        types = [
            usable(expect(t, Datatype), 0) for t in (etype, etype if filetype is None else filetype)
        ]
        from_here = index(disp) == c.DISPLACEMENT_CURRENT
        if from_here != bool(file.amode & c.MODE_SEQUENTIAL):
            raise error(c.ERR_ARG, "DISPLACEMENT_CURRENT and MODE_SEQUENTIAL go only together")
        view = View(0 if from_here else index(disp), types[0], types[1], text(datarep or "native"))

        def rewind() -> int:
            position, file.pointer = file.pointer, 0
            return position

        position = once_for_all(opening.end, rewind, datarep=view.datarep)
        if from_here:
            view.displacement = opening.view.offset_of(position)
        opening.view, opening.pointer = view, 0
        opening.hints.update(hints(info))

    def Get_view(self) -> tuple[int, Datatype, Datatype, str]:
        """Return the displacement, elementary type, file type and representation."""
        view = self._opening().view
        return view.displacement, lend(view.etype), lend(view.filetype), view.datarep

    @call
    def Seek(self, offset: int, whence: int = c.SEEK_SET) -> None:
        """Move this rank's pointer, in elementary types."""
        opening = self._opening()
        if whence == c.SEEK_END:
            request()
        opening.pointer = opening.position(offset, whence, opening.pointer)

    def Get_position(self) -> int:
        """Return this rank's pointer, in elementary types."""
        opening = self._opening()
        return opening.pointer // opening.view.etype.size

    def Get_byte_offset(self, offset: int) -> int:
        """Return where in the file an offset in the view lies."""
        opening = self._opening()
        return opening.view.offset_of(opening.position(offset))

    @call
    def Seek_shared(self, offset: int, whence: int = c.SEEK_SET) -> None:
        """Move the shared pointer, with all ranks."""
        opening = self._opening()

        def move() -> None:
            opening.file.pointer = opening.position(offset, whence, opening.file.pointer)

        once_for_all(opening.end, move, offset=offset, whence=whence)

    @call
    def Get_position_shared(self) -> int:
        """Return the shared pointer, in elementary types."""
        opening = self._opening()
        request()
        return opening.file.pointer // opening.view.etype.size

    def Get_type_extent(self, datatype: Datatype) -> int:
        """Return a datatype's extent in the file."""
        self._opening()
        return expect(datatype, Datatype).Get_extent()[1]


FILE_NULL = define(File, "FILE_NULL", None)


@contextmanager
def _errors_to_file_null() -> Iterator[None]:
    try:
        yield
    except MPIError as problem:
        handled(FILE_NULL, problem)
        raise


def _open(end: Endpoint, path: str, amode: int) -> Opening:
    if end.context.remote is not None:
        raise error(c.ERR_COMM, "an intercommunicator cannot open a file")
    _check_mode(amode)
    request()
    name = os.path.realpath(path)
    shared = once_for_all(end, lambda: SharedFile(path, amode), amode=amode, filename=name)
    # No rank can move the shared pointer until all have read it and joined the duplication.
    pointer = shared.pointer
    return Opening(duplicate(end, "Open"), shared, pointer)


def _path(filename: Path) -> str:
    name = os.fsdecode(filename)
    if name.startswith(_DRIVERS):
        name = name.partition(":")[2]
    # Each rank has its own working directory, and the file may be opened again from another.
    return os.path.join(os.getcwd(), name) if name else name


def _check_mode(amode: int) -> None:
    access = amode & (c.MODE_RDONLY | c.MODE_WRONLY | c.MODE_RDWR)
    if access.bit_count() != 1:
        problem = "needs exactly one of MODE_RDONLY, MODE_WRONLY and MODE_RDWR"
    elif access == c.MODE_RDONLY and amode & (c.MODE_CREATE | c.MODE_EXCL):
        problem = "cannot have MODE_CREATE or MODE_EXCL with MODE_RDONLY"
    elif access == c.MODE_RDWR and amode & c.MODE_SEQUENTIAL:
        problem = "cannot have MODE_SEQUENTIAL with MODE_RDWR"
    else:
        return
    raise error(c.ERR_AMODE, f"the access mode {problem}")

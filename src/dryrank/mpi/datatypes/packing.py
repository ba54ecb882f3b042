"""Packing by hand: the methods of `MPI.Datatype` that copy to and from flat bytes."""

from __future__ import annotations

from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.buffers.buffer import Buffer, locate, usable
from dryrank.mpi.buffers.memory import raw
from dryrank.mpi.buffers.uses import note_use
from dryrank.mpi.datatypes import external
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errhandler import handled_by_self
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle, expect


@handled_by_self
class Packing(Handle):
    """The packing half of a datatype."""

    def _map(self) -> TypeMap:
        typemap: TypeMap = self._live()
        return typemap

    def _elements(self, obj: object, writable: bool) -> Buffer:
        extent = self._map().extent
        memory = raw(obj, writable)
        return note_use(locate(obj, memory, 0, len(memory) // extent, self), writable)

    def Pack(self, inbuf: Any, outbuf: Any, position: int, comm: Any) -> int:
        """Pack all of `inbuf` into `outbuf` at a position, and return the next position."""
        expect(comm, Handle)._live()
        return _store(self._elements(inbuf, False).view(), outbuf, position)

    def Unpack(self, inbuf: Any, position: int, outbuf: Any, comm: Any) -> int:
        """Fill `outbuf` from `inbuf` at a position, and return the next position."""
        expect(comm, Handle)._live()
        target, size = self._elements(outbuf, True), self._map().size
        packed = _rest(inbuf, position, False)
        # Like MPICH, stop early at the end of the input, after a whole element.
        nbytes = min(target.nbytes, len(packed) // size * size if size else 0)
        target.write(packed[:nbytes])
        return position + nbytes

    def Pack_size(self, count: int, comm: Any) -> int:
        """Return how many bytes a number of elements take when packed."""
        expect(comm, Handle)._live()
        return usable(self, count).size * count

    def Pack_external(self, datarep: str, inbuf: Any, outbuf: Any, position: int) -> int:
        """Pack in the portable representation, and return the next position."""
        _require_external32(datarep)
        source = self._elements(inbuf, False)
        return _store(external.encode(source.view(), source.typemap), outbuf, position)

    def Unpack_external(self, datarep: str, inbuf: Any, position: int, outbuf: Any) -> int:
        """Unpack from the portable representation, and return the next position."""
        target = self._elements(outbuf, True)
        nbytes = Packing.Pack_external_size(self, datarep, target.count)
        packed = _rest(inbuf, position, False, nbytes)[:nbytes]
        target.write(external.decode(packed, target.typemap))
        return position + nbytes

    def Pack_external_size(self, datarep: str, count: int) -> int:
        """Return how many bytes a number of elements take in the portable representation."""
        _require_external32(datarep)
        return external.size_of(usable(self, count)) * count


def _require_external32(datarep: str) -> None:
    if text(datarep) != "external32":
        raise error(c.ERR_UNSUPPORTED_DATAREP, f"packing knows 'external32', not {datarep!r}")


def _rest(obj: object, position: int, writable: bool, needed: int = 0) -> memoryview:
    memory = raw(obj, writable)
    if not 0 <= position <= len(memory):
        raise error(c.ERR_ARG, f"position {position} is outside a buffer of {len(memory)} bytes")
    if position + needed > len(memory):
        detail = f"{needed} bytes at position {position} overrun a buffer of {len(memory)}"
        raise error(c.ERR_TRUNCATE, detail, "truncation")
    return memory[position:]


def _store(data: bytes | memoryview, outbuf: object, position: int) -> int:
    _rest(outbuf, position, True, len(data))[: len(data)] = data
    return position + len(data)

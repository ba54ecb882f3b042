# cython: nonecheck=True
"""`MPI.Datatype`."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from operator import index
from typing import Any, Self

from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.buffers.buffer import Buffer, locate
from dryrank.mpi.datatypes import constructors, contents, named, packing
from dryrank.mpi.datatypes.basic import Basic
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.ranks.shared.surface.arguments import integers, text
from dryrank.ranks.shared.surface.buffers.memory import bytes_of, raw
from dryrank.ranks.shared.surface.codes import NAME_OF_CODE
from dryrank.ranks.shared.surface.errors import handled_by_self
from dryrank.ranks.shared.surface.facets import HasAttributes
from dryrank.ranks.shared.surface.handle import CONSTANTS, Handle, core_of, expect, wrap


@handled_by_self
class Datatype(HasAttributes):
    """The types of a message's elements, and their places in memory."""

    _kind = "Datatype"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return super().__reduce__() if self._is_named() else (_datatype_create, self.decode())

    def _map(self) -> TypeMap:
        typemap: TypeMap = self._live()
        return typemap

    # Measures

    def Get_size(self) -> int:
        """Return the number of bytes of data."""
        return self._map().size

    def Get_extent(self) -> tuple[int, int]:
        """Return the lower bound, and the distance from one element to the next."""
        return self._map().lb, self._map().extent

    def Get_true_extent(self) -> tuple[int, int]:
        """Return the offset of the first byte of data, and the length that the data spans."""
        return self._map().true_lb, self._map().true_ub - self._map().true_lb

    size = property(Get_size)
    lb = property(lambda self: self._map().lb, doc="The lower bound.")
    ub = property(lambda self: sum(self.Get_extent()), doc="The upper bound.")
    extent = property(lambda self: self._map().extent, doc="The distance between elements.")
    true_lb = property(lambda self: self._map().true_lb, doc="Where the data starts.")
    true_ub = property(lambda self: self._map().true_ub, doc="Where the data ends.")
    true_extent = property(lambda self: self.Get_true_extent()[1], doc="The span of the data.")

    # Constructors

    @classmethod
    def _made(cls, typemap: TypeMap) -> Self:
        typemap.recipe.large = True  # mpi4py calls those constructors
        return wrap(cls, typemap)

    def Dup(self) -> Self:
        """Return a duplicate, with the attributes that ask to be copied."""
        return self._made(constructors.duplicate(self._map()))

    Create_dup = Dup

    def Create_contiguous(self, count: int) -> Self:
        """Return the type of several elements in a row."""
        return self._made(constructors.contiguous(self._map(), index(count)))

    def Create_vector(self, count: int, blocklength: int, stride: int) -> Self:
        """Return the type of equal blocks, `stride` elements apart."""
        given = index(count), index(blocklength), index(stride)
        return self._made(constructors.vector(self._map(), *given, in_bytes=False))

    def Create_hvector(self, count: int, blocklength: int, stride: int) -> Self:
        """Return the type of equal blocks, `stride` bytes apart."""
        given = index(count), index(blocklength), index(stride)
        return self._made(constructors.vector(self._map(), *given, in_bytes=True))

    def Create_indexed(self, blocklengths: Sequence[int], displacements: Sequence[int]) -> Self:
        """Return the type of blocks at displacements in elements."""
        given = integers(blocklengths), integers(displacements, len(blocklengths))
        return self._made(constructors.indexed(self._map(), *given, in_bytes=False))

    def Create_hindexed(self, blocklengths: Sequence[int], displacements: Sequence[int]) -> Self:
        """Return the type of blocks at displacements in bytes."""
        given = integers(blocklengths), integers(displacements, len(blocklengths))
        return self._made(constructors.indexed(self._map(), *given, in_bytes=True))

    def Create_indexed_block(self, blocklength: int, displacements: Sequence[int]) -> Self:
        """Return the type of equal blocks at displacements in elements."""
        given = index(blocklength), integers(displacements)
        return self._made(constructors.indexed(self._map(), *given, in_bytes=False))

    def Create_hindexed_block(self, blocklength: int, displacements: Sequence[int]) -> Self:
        """Return the type of equal blocks at displacements in bytes."""
        given = index(blocklength), integers(displacements)
        return self._made(constructors.indexed(self._map(), *given, in_bytes=True))

    @classmethod
    def Create_struct(
        cls,
        blocklengths: Sequence[int],
        displacements: Sequence[int],
        datatypes: Sequence[Datatype],
    ) -> Self:
        """Return the type of blocks of any types, at displacements in bytes."""
        given = integers(blocklengths), integers(displacements, len(blocklengths))
        if len(datatypes) != len(blocklengths):
            raise ValueError(f"expecting {len(blocklengths)} items, got {len(datatypes)}")
        return cls._made(constructors.struct(*given, [core_of(t, "Datatype") for t in datatypes]))

    def Create_subarray(
        self,
        sizes: Sequence[int],
        subsizes: Sequence[int],
        starts: Sequence[int],
        order: int = c.ORDER_C,
    ) -> Self:
        """Return the type of a box inside an array."""
        whole, box, corner = [integers(each, len(sizes)) for each in (sizes, subsizes, starts)]
        return self._made(constructors.subarray(self._map(), whole, box, corner, index(order)))

    def Create_darray(
        self,
        size: int,
        rank: int,
        gsizes: Sequence[int],
        distribs: Sequence[int],
        dargs: Sequence[int],
        psizes: Sequence[int],
        order: int = c.ORDER_C,
    ) -> Self:
        """Return the type of one process's share of a distributed array."""
        axes = [integers(each, len(gsizes)) for each in (gsizes, distribs, dargs, psizes)]
        given: list[Any] = [index(size), index(rank), *axes, index(order)]
        return self._made(constructors.darray(self._map(), *given))

    def Create_resized(self, lb: int, extent: int) -> Self:
        """Return the same data between new bounds."""
        return self._made(constructors.resized(self._map(), index(lb), index(extent)))

    Resized = Create_resized

    @classmethod
    def Get_value_index(cls, value: Datatype, index: Datatype) -> Self:
        """Return the pair type for MINLOC and MAXLOC, or a null one if there is none."""
        parts = [core_of(datatype, "Datatype") for datatype in (value, index)]
        return wrap(cls, named.pair_of(*parts))

    @classmethod
    def Create_f90_integer(cls, r: int) -> Self:
        """Return Fortran's integer type with a number of decimal digits."""
        return wrap(cls, named.fortran_kind("F90_INTEGER", r=index(r)))

    @classmethod
    def Create_f90_real(cls, p: int, r: int) -> Self:
        """Return Fortran's real type with a precision and an exponent range."""
        return wrap(cls, named.fortran_kind("F90_REAL", p=index(p), r=index(r)))

    @classmethod
    def Create_f90_complex(cls, p: int, r: int) -> Self:
        """Return Fortran's complex type with a precision and an exponent range."""
        return wrap(cls, named.fortran_kind("F90_COMPLEX", p=index(p), r=index(r)))

    @classmethod
    def Match_size(cls, typeclass: int, size: int) -> Self:
        """Return the type of a class that has a size in bytes."""
        return wrap(cls, named.of_size(typeclass, size))

    def Commit(self) -> Self:
        """Make the type usable in communication."""
        self._map().committed = True
        return self

    def Free(self) -> None:
        """Make this handle null; types made from it, and pending operations, are unaffected."""
        constructors.free(self._map())
        self._release()

    def _dispose(self) -> None:
        self._release() if self.is_predefined else self.Free()

    # Decoding

    def Get_envelope(self) -> tuple[int, ...]:
        """Return the lengths of the four lists of `Get_contents`, and the combiner."""
        return contents.envelope(self._map(), large=True)

    def Get_contents(self) -> tuple[list[int], list[int], list[int], list[Datatype]]:
        """Return the integers, addresses, large counts and types that this was made from."""
        found = contents.contents(self._map(), large=True)
        return *found[:3], [wrap(Datatype, part) for part in found.types]

    def decode(self) -> tuple[Datatype, str, dict[str, Any]]:
        """Return the type that this was made from, the constructor's name and its arguments."""
        if self.is_named:
            return self, "NAMED", {}
        recipe, parts = self._map().recipe, Datatype.Get_contents(self)[3]
        given: dict[str, Any] = {name: copy(value) for name, value in recipe.arguments.items()}
        if recipe.combiner == "STRUCT":
            given["datatypes"] = parts
        return parts[0] if len(parts) == 1 else CONSTANTS["DATATYPE_NULL"], recipe.combiner, given

    envelope = property(Get_envelope)
    contents = property(Get_contents)
    combiner = property(lambda self: contents.combiner(self._map()), doc="The constructor's code.")

    @property
    def is_named(self) -> bool:
        """Whether the type has a name in the MPI module."""
        return bool(self.combiner == c.COMBINER_NAMED)

    @property
    def is_predefined(self) -> bool:
        """Whether the type is MPI's own, and so cannot be freed."""
        return not self or self._map().predefined

    # Packing

    def _elements(self, obj: object, writable: bool) -> Buffer:
        typemap, memory = self._map(), raw(obj, writable)
        return locate(obj, memory, 0, len(memory) // typemap.extent, typemap)

    def Pack(self, inbuf: Any, outbuf: Any, position: int, comm: Handle) -> int:
        """Pack all of `inbuf` into `outbuf` at a position, and return the next position."""
        core_of(comm, "Comm")
        return packing.pack(self._elements(inbuf, False), bytes_of(outbuf, True), position)

    def Unpack(self, inbuf: Any, position: int, outbuf: Any, comm: Handle) -> int:
        """Fill `outbuf` from `inbuf` at a position, and return the next position."""
        core_of(comm, "Comm")
        return packing.unpack(bytes_of(inbuf, False), position, self._elements(outbuf, True))

    def Pack_size(self, count: int, comm: Handle) -> int:
        """Return how many bytes a number of elements take when packed."""
        core_of(comm, "Comm")
        return packing.packed_size(self._map(), count)

    def Pack_external(self, datarep: str, inbuf: Any, outbuf: Any, position: int) -> int:
        """Pack in the portable representation, and return the next position."""
        source = self._elements(inbuf, False)
        return packing.pack(source, bytes_of(outbuf, True), position, text(datarep))

    def Unpack_external(self, datarep: str, inbuf: Any, position: int, outbuf: Any) -> int:
        """Unpack from the portable representation, and return the next position."""
        target = self._elements(outbuf, True)
        return packing.unpack(bytes_of(inbuf, False), position, target, text(datarep))

    def Pack_external_size(self, datarep: str, count: int) -> int:
        """Return how many bytes a number of elements take in the portable representation."""
        return packing.packed_size(self._map(), count, text(datarep))

    # The name

    def Get_name(self) -> str:
        """Return the type's name."""
        return attributes.get_name(self._core, self._core.name) if self else "MPI_DATATYPE_NULL"

    name = property(Get_name, HasAttributes.Set_name)

    # NumPy's codes

    def _basic(self) -> Basic | None:
        """The basic type that this is, or is a duplicate of."""
        typemap = self._core
        while typemap is not None and typemap.recipe.combiner == "DUP":
            typemap = typemap.recipe.parts[0]
        return None if typemap is None else typemap.basic

    def tocode(self) -> str:
        """Return NumPy's code for a basic type."""
        if (basic := self._basic()) is None:
            raise ValueError("only a basic datatype has a code")
        return basic.code

    @classmethod
    def fromcode(cls, code: str) -> Datatype:
        """Return the predefined type for a character code or a type string."""
        if code not in NAME_OF_CODE:
            raise ValueError(f"no MPI datatype has the code {code!r}")
        return expect(CONSTANTS[NAME_OF_CODE[code]], Datatype)

    @property
    def typestr(self) -> str:
        """NumPy's type string."""
        if not self:
            return ""
        basic = self._basic()
        return basic.typestr if basic else f"V{self.extent}"

    @property
    def typechar(self) -> str:
        """NumPy's character code."""
        if not self:
            return ""
        basic = self._basic()
        return basic.char if basic else "V"


def _datatype_create(
    datatype: Datatype, combiner: str, params: dict[str, Any], free: bool = False
) -> Datatype:
    """Make the committed type that `decode` described."""
    made: Datatype = getattr(datatype, f"Create_{combiner.lower()}")(**params).Commit()
    for part in params.get("datatypes", [datatype]) if free else ():
        if not part.is_predefined:
            part.Free()
    return made


def _datatype_decode(
    datatype: Datatype, mark: bool = False
) -> tuple[Datatype, str, dict[str, Any]]:
    """Take a type apart. The parts need no `mark` to be freed: they are garbage collected."""
    return datatype.decode()

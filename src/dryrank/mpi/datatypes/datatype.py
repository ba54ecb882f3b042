"""`MPI.Datatype`."""

from __future__ import annotations

from collections.abc import Sequence
from operator import index
from typing import Any, Self

from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.arguments import integers
from dryrank.mpi.datatypes import constructors, named
from dryrank.mpi.datatypes.basic import Basic
from dryrank.mpi.datatypes.codes import NAME_OF_CODE
from dryrank.mpi.datatypes.packing import Packing
from dryrank.mpi.datatypes.recipe import Recipe
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errhandler import handled_by_self
from dryrank.mpi.errors import error
from dryrank.mpi.facets import HasAttributes
from dryrank.mpi.handle import CONSTANTS, expect, wrap

__all__ = ["Datatype", "_datatype_create", "_datatype_decode"]


@handled_by_self
class Datatype(Packing, HasAttributes):
    """The types of a message's elements, and their places in memory."""

    _kind = "Datatype"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return super().__reduce__() if self._is_named() else (_datatype_create, self.decode())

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

    def _derive(self, typemap: TypeMap, combiner: str, **arguments: Any) -> Self:
        typemap.recipe = Recipe(combiner, self._map(), arguments)
        return wrap(type(self), typemap)

    def Dup(self) -> Self:
        """Return a duplicate, with the attributes that ask to be copied."""
        old = self._map()
        made = self._derive(constructors.resized(old, old.lb, old.extent), "DUP")
        made._map().committed = old.committed
        attributes.copy_attrs(self, made)
        return made

    Create_dup = Dup

    def Create_contiguous(self, count: int) -> Self:
        """Return the type of several elements in a row."""
        count = index(count)
        made = constructors.vector(self._map(), 1, count, 0)
        return self._derive(made, "CONTIGUOUS", count=count)

    def Create_vector(self, count: int, blocklength: int, stride: int) -> Self:
        """Return the type of equal blocks, `stride` elements apart."""
        return self._vector("VECTOR", self.extent, *integers([count, blocklength, stride]))

    def Create_hvector(self, count: int, blocklength: int, stride: int) -> Self:
        """Return the type of equal blocks, `stride` bytes apart."""
        return self._vector("HVECTOR", 1, *integers([count, blocklength, stride]))

    def _vector(self, combiner: str, unit: int, count: int, blocklength: int, stride: int) -> Self:
        made = constructors.vector(self._map(), count, blocklength, stride * unit)
        return self._derive(made, combiner, count=count, blocklength=blocklength, stride=stride)

    def Create_indexed(self, blocklengths: Sequence[int], displacements: Sequence[int]) -> Self:
        """Return the type of blocks at displacements in elements."""
        lengths = integers(blocklengths)
        return self._indexed("INDEXED", self.extent, lengths, displacements, blocklengths=lengths)

    def Create_hindexed(self, blocklengths: Sequence[int], displacements: Sequence[int]) -> Self:
        """Return the type of blocks at displacements in bytes."""
        lengths = integers(blocklengths)
        return self._indexed("HINDEXED", 1, lengths, displacements, blocklengths=lengths)

    def Create_indexed_block(self, blocklength: int, displacements: Sequence[int]) -> Self:
        """Return the type of equal blocks at displacements in elements."""
        n = index(blocklength)
        lengths = [n] * len(displacements)
        return self._indexed("INDEXED_BLOCK", self.extent, lengths, displacements, blocklength=n)

    def Create_hindexed_block(self, blocklength: int, displacements: Sequence[int]) -> Self:
        """Return the type of equal blocks at displacements in bytes."""
        n = index(blocklength)
        lengths = [n] * len(displacements)
        return self._indexed("HINDEXED_BLOCK", 1, lengths, displacements, blocklength=n)

    def _indexed(
        self, combiner: str, unit: int, lengths: list[int], places: Sequence[int], **given: Any
    ) -> Self:
        places = integers(places, len(lengths))
        made = constructors.indexed(self._map(), lengths, [place * unit for place in places])
        return self._derive(made, combiner, **given, displacements=places)

    @classmethod
    def Create_struct(
        cls,
        blocklengths: Sequence[int],
        displacements: Sequence[int],
        datatypes: Sequence[Datatype],
    ) -> Self:
        """Return the type of blocks of any types, at displacements in bytes."""
        lengths = integers(blocklengths)
        places = integers(displacements, len(lengths))
        if len(datatypes) != len(lengths):
            raise ValueError(f"expecting {len(lengths)} items, got {len(datatypes)}")
        parts = [expect(datatype, Datatype)._map() for datatype in datatypes]
        made = constructors.struct(lengths, places, parts)
        given = {"blocklengths": lengths, "displacements": places, "datatypes": parts}
        made.recipe = Recipe("STRUCT", parts[0] if len(parts) == 1 else None, given)
        return wrap(cls, made)

    def Create_subarray(
        self,
        sizes: Sequence[int],
        subsizes: Sequence[int],
        starts: Sequence[int],
        order: int = c.ORDER_C,
    ) -> Self:
        """Return the type of a box inside an array."""
        given: dict[str, Any] = {
            "sizes": integers(sizes),
            "subsizes": integers(subsizes, len(sizes)),
            "starts": integers(starts, len(sizes)),
            "order": index(order),
        }
        return self._derive(constructors.subarray(self._map(), **given), "SUBARRAY", **given)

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
        given: dict[str, Any] = {
            "size": index(size),
            "rank": index(rank),
            "gsizes": integers(gsizes),
            "distribs": integers(distribs, len(gsizes)),
            "dargs": integers(dargs, len(gsizes)),
            "psizes": integers(psizes, len(gsizes)),
            "order": index(order),
        }
        return self._derive(constructors.darray(self._map(), **given), "DARRAY", **given)

    def Create_resized(self, lb: int, extent: int) -> Self:
        """Return the same data between new bounds."""
        lb, extent = index(lb), index(extent)
        made = constructors.resized(self._map(), lb, extent)
        return self._derive(made, "RESIZED", lb=lb, extent=extent)

    Resized = Create_resized

    @classmethod
    def Get_value_index(cls, value: Datatype, index: Datatype) -> Self:
        """Return the pair type for MINLOC and MAXLOC, or a null one if there is none."""
        parts = [expect(datatype, Datatype)._map() for datatype in (value, index)]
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
        if self._map().predefined:
            raise error(c.ERR_TYPE, "a predefined datatype cannot be freed")
        attributes.forget(self)
        self._release()

    def _dispose(self) -> None:
        self._release() if self.is_predefined else self.Free()

    # Decoding

    def Get_envelope(self) -> tuple[int, int, int, int, int]:
        """Return the lengths of the four lists of `Get_contents`, and the combiner."""
        small, large, parts = self._map().recipe.contents()
        return len(small), 0, len(large), len(parts), self.combiner

    def Get_contents(self) -> tuple[list[int], list[int], list[int], list[Datatype]]:
        """Return the integers, addresses, large counts and types that this was made from."""
        if self.is_named:
            raise error(c.ERR_TYPE, f"{self._map().name} is not made from other datatypes")
        small, large, parts = self._map().recipe.contents()
        return small, [], large, [lend(part) for part in parts]

    def decode(self) -> tuple[Datatype, str, dict[str, Any]]:
        """Return the type that this was made from, the constructor's name and its arguments."""
        if self.is_named:
            return self, "NAMED", {}
        combiner, old, arguments = self._map().recipe
        given = {
            key: value[:] if type(value) is list else value for key, value in arguments.items()
        }
        if "datatypes" in given:
            given["datatypes"] = [lend(part) for part in given["datatypes"]]
            return given["datatypes"][0] if old else CONSTANTS["DATATYPE_NULL"], combiner, given
        return lend(old) if old else CONSTANTS["DATATYPE_NULL"], combiner, given

    envelope = property(Get_envelope)
    contents = property(Get_contents)
    combiner = property(lambda self: self._map().recipe.code, doc="The constructor's code.")

    @property
    def is_named(self) -> bool:
        """Whether the type has a name in the MPI module."""
        return bool(self.combiner == c.COMBINER_NAMED)

    @property
    def is_predefined(self) -> bool:
        """Whether the type is MPI's own, and so cannot be freed."""
        return not self or self._map().predefined

    # The name

    def Get_name(self) -> str:
        """Return the type's name."""
        return attributes.get_name(self, self._map().name if self else "MPI_DATATYPE_NULL")

    name = property(Get_name, HasAttributes.Set_name)

    # NumPy's codes

    def _basic(self) -> Basic | None:
        """The basic type that this is, or is a duplicate of."""
        typemap = self._core
        while typemap is not None and typemap.recipe.combiner == "DUP":
            typemap = typemap.recipe.old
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


def lend(part: TypeMap) -> Datatype:
    """A handle that a program may free without touching the original's name or attributes."""
    if part.predefined:
        return wrap(Datatype, part)
    twin = constructors.resized(part, part.lb, part.extent)
    twin.recipe, twin.committed = part.recipe, part.committed
    return wrap(Datatype, twin)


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

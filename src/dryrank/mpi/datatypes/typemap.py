# cython: overflowcheck=True
"""A datatype's core: its measures, and the pieces that it is made of.

Measures come from arithmetic on the pieces, so a type that describes terabytes is as cheap as
its description. Byte positions are worked out when data first moves.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from dryrank.mpi.datatypes.basic import Basic
from dryrank.mpi.datatypes.layout import Layout, listed
from dryrank.mpi.datatypes.signature import Signature, concatenate

if TYPE_CHECKING:
    from dryrank.mpi.datatypes.pattern import Pattern


class Recipe:
    """A constructor's name, the types that it was given, and its other arguments in order."""

    def __init__(
        self, combiner: str, parts: list[TypeMap], arguments: Mapping[str, int | list[int]]
    ) -> None:
        self.combiner, self.parts, self.arguments = combiner, parts, arguments
        self.large = False  # whether the call was the one with large counts


_NAMED = Recipe("NAMED", [], {})


class TypeMap:
    """Pieces in order. Each is (displacement, count, stride, part), in bytes."""

    kind = "Datatype"

    def __init__(self, pieces: list[tuple[int, int, int, TypeMap]]) -> None:
        self.pieces: list[tuple[int, int, int, TypeMap]] = []
        self.size: int = 0
        self.lb = self.extent = self.true_lb = self.true_ub = 0
        self.alignment = 1
        self.solid = True  # one unbroken run of bytes, in order
        self.committed = self.predefined = False
        self.unit: TypeMap | None = None  # the one predefined type that all elements have
        self.basic: Basic | None = None
        self.name = ""
        self.recipe = _NAMED
        self._layout: Layout | None = None
        self._pattern: tuple[int, Pattern] | None = None  # the last, with its count
        self._signature: Signature | None = None
        self._content: object = None
        self._measure(pieces)

    def copy(self) -> TypeMap:
        """A new type with the same description and layout, which the two share."""
        made: TypeMap = TypeMap.__new__(TypeMap)
        made.pieces, made.size, made.lb, made.extent = self.pieces, self.size, self.lb, self.extent
        made.true_lb, made.true_ub, made.alignment = self.true_lb, self.true_ub, self.alignment
        made.solid, made.unit, made.basic = self.solid, self.unit, self.basic
        made.committed = made.predefined = False
        made.name = ""
        recipe: Recipe = self.recipe
        made.recipe = Recipe(recipe.combiner, recipe.parts, recipe.arguments)
        made._layout, made._content = self._layout, self._content
        made._pattern = made._signature = None
        return made

    def _measure(self, pieces: list[tuple[int, int, int, TypeMap]]) -> None:
        lb = ub = 0
        is_first = True
        for piece in pieces:
            displacement, count, stride, part = piece
            if not count:
                continue
            span = (count - 1) * stride
            low, high = displacement + min(span, 0), displacement + max(span, 0)
            start, end = low + part.lb, high + part.lb + part.extent
            lb, ub = (start, end) if is_first else (min(lb, start), max(ub, end))
            is_first = False
            self.alignment = max(self.alignment, part.alignment)
            if part.size:
                self.pieces.append(piece)
                self._add_data(low + part.true_lb, high + part.true_ub, count, stride, part)
        self.lb, self.extent = lb, ub - lb

    def _add_data(self, low: int, high: int, count: int, stride: int, part: TypeMap) -> None:
        if not self.size:
            self.true_lb, self.true_ub, self.unit = low, low, part.unit
        if low != self.true_ub or not part.solid or (count > 1 and stride != part.size):
            self.solid = False
        if part.unit is not self.unit:
            self.unit = None
        self.true_lb, self.true_ub = min(self.true_lb, low), max(self.true_ub, high)
        self.size += count * part.size

    def is_dense(self, count: int) -> bool:
        """Whether `count` of these are one unbroken run of bytes."""
        return (
            count == 0 or self.size == 0 or self.solid and (count == 1 or self.extent == self.size)
        )

    def low(self, count: int) -> int:
        """The offset of the lowest byte of `count` of these, for a count of one or more."""
        return self.true_lb + min((count - 1) * self.extent, 0)

    def high(self, count: int) -> int:
        """The offset just past their highest byte."""
        return self.true_ub + max((count - 1) * self.extent, 0)

    def reach(self, count: int) -> tuple[int, int]:
        """The offsets that the bytes of `count` of these lie between."""
        if count == 0 or self.size == 0:
            return 0, 0
        return self.low(count), self.high(count)

    def signature(self, count: int) -> Signature:
        """The basic types in `count` of these."""
        if self._signature is None:
            if self.basic is not None:
                self._signature = Signature(((self.basic, 1),), 1)
            else:
                self._signature = concatenate([p[3].signature(p[1]) for p in self.pieces])
        return self._signature.times(count)

    def content(self) -> object:
        """Data of two type maps with equal contents, if of one size, hold the same types."""
        if self._content is None:
            unit = self.unit
            is_mixed = unit is None or unit.basic is None
            self._content = self.signature(1) if is_mixed else unit.basic.dtype  # type: ignore[union-attr]
        return self._content

    def layout(self, count: int) -> Layout:
        """Where the bytes of `count` of these lie."""
        if self._layout is None:
            self._layout = self._lay_out()
        return self._layout.repeated(count, self.extent, 0)

    def pattern(self, count: int) -> Pattern:
        """The same, to be listed run by run. It needs NumPy, which copying does not."""
        if self._pattern is None or self._pattern[0] != count:
            from dryrank.mpi.datatypes.pattern import Pattern

            self._pattern = count, Pattern(self.layout(count), self._pattern and self._pattern[1])
        return self._pattern[1]

    def _lay_out(self) -> Layout:
        if self.solid:
            return listed([self.true_lb, self.size])
        if len(self.pieces) == 1:
            displacement, count, stride, part = self.pieces[0]
            return part.layout(1).repeated(count, stride, displacement)
        runs: list[int] = []
        for displacement, count, stride, part in self.pieces:
            if not (part.solid and (count == 1 or stride == part.size)):
                runs += _unrolled(part.layout(1).repeated(count, stride, displacement))
            elif runs and runs[-2] + runs[-1] == displacement + part.true_lb:
                runs[-1] += count * part.size
            else:
                runs.append(displacement + part.true_lb)
                runs.append(count * part.size)
        return listed(runs)


def _unrolled(layout: Layout) -> list[int]:
    from dryrank.mpi.datatypes.pattern import Pattern

    return memoryview(Pattern(layout).unrolled().layout().runs).cast("q").tolist()


def elementary(basic: Basic) -> TypeMap:
    """The type map of one basic element."""
    made = TypeMap([])
    made.size = made.extent = made.true_ub = basic.size
    made.alignment, made.basic = basic.alignment, basic
    return made

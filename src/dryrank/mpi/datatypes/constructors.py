"""MPI's datatype constructors. Each type remembers the arguments that made it."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod
from typing import Any

from dryrank.engine.task import Task, running
from dryrank.mpi import attributes
from dryrank.mpi import constants as c
from dryrank.mpi.datatypes.typemap import Recipe, TypeMap
from dryrank.mpi.errors import error
from dryrank.mpi.state import observer_of

SUBARRAYS_KEPT = 4096


class DatatypeObserver:
    def datatype_created(self, task: Task, typemap: TypeMap) -> None:
        """The user holds a new datatype."""

    def datatype_freed(self, task: Task, typemap: TypeMap) -> None:
        """The user has freed one."""


def duplicate(old: TypeMap) -> TypeMap:
    made = _made(twin(old), "DUP", old)
    attributes.copy_attributes(old, made)
    return made


def twin(old: TypeMap) -> TypeMap:
    """The same type, with no name and no attributes."""
    made = _bounded(old, old.lb, old.extent)
    made.recipe, made.committed = old.recipe, old.committed
    return made


def free(typemap: TypeMap) -> None:
    if typemap.predefined:
        raise error(c.ERR_TYPE, "a predefined datatype cannot be freed")
    attributes.forget(typemap)
    if running.task is not None and (observer := observer_of(DatatypeObserver)) is not None:
        observer.datatype_freed(running.task, typemap)


def contiguous(old: TypeMap, count: int) -> TypeMap:
    return _made(_strided(old, 1, count, 0), "CONTIGUOUS", old, count=count)


def vector(old: TypeMap, count: int, blocklength: int, stride: int, in_bytes: bool) -> TypeMap:
    made = _strided(old, count, blocklength, stride * (1 if in_bytes else old.extent))
    combiner = "HVECTOR" if in_bytes else "VECTOR"
    return _made(made, combiner, old, count=count, blocklength=blocklength, stride=stride)


def indexed(old: TypeMap, lengths: list[int] | int, places: list[int], in_bytes: bool) -> TypeMap:
    """Blocks of one type, each with its own length or all with the same."""
    combiner, unit = ("HINDEXED", 1) if in_bytes else ("INDEXED", old.extent)
    each = lengths if isinstance(lengths, list) else [lengths] * len(places)
    _require_counts(each)
    made = TypeMap([(at * unit, n, old.extent, old) for at, n in zip(places, each, strict=True)])
    if isinstance(lengths, list):
        return _made(made, combiner, old, blocklengths=lengths, displacements=places)
    return _made(made, f"{combiner}_BLOCK", old, blocklength=lengths, displacements=places)


def struct(lengths: list[int], places: list[int], parts: list[TypeMap]) -> TypeMap:
    """Blocks of any types, padded as a C compiler would unless, as in MPICH, all are of one."""
    _require_counts(lengths)
    blocks = zip(places, lengths, parts, strict=True)
    made = TypeMap([(at, length, part.extent, part) for at, length, part in blocks])
    if len(set(parts)) > 1:
        made.extent += -made.extent % made.alignment
    # Before MPI 2 there was no resizing, and two types with no data marked the bounds.
    marks = [(part.name, at) for at, part in zip(places, parts, strict=True) if not part.size]
    upper = max((at for name, at in marks if name == "MPI_UB"), default=made.lb + made.extent)
    made.lb = min((at for name, at in marks if name == "MPI_LB"), default=made.lb)
    made.extent = upper - made.lb
    return _made(made, "STRUCT", *parts, blocklengths=lengths, displacements=places)


def resized(old: TypeMap, lb: int, extent: int) -> TypeMap:
    return _made(_bounded(old, lb, extent), "RESIZED", old, lb=lb, extent=extent)


def subarray(
    old: TypeMap, sizes: list[int], subsizes: list[int], starts: list[int], order: int
) -> TypeMap:
    """A box inside an array."""
    described = old, tuple(sizes), tuple(subsizes), tuple(starts), order
    is_usual = old.predefined and old.solid
    return _announced(_usual_subarray(*described).copy() if is_usual else _subarray(*described))


@lru_cache(maxsize=SUBARRAYS_KEPT)
def _usual_subarray(*described: Any) -> TypeMap:
    """In a transpose every rank makes the same ones, two for each peer."""
    model = _subarray(*described)
    model.layout(1)
    return model


def _subarray(
    old: TypeMap, sizes: Sequence[int], subsizes: Sequence[int], starts: Sequence[int], order: int
) -> TypeMap:
    given: dict[str, int | list[int]] = {
        "sizes": list(sizes),
        "subsizes": list(subsizes),
        "starts": list(starts),
        "order": order,
    }
    displacement, extent = 0, old.extent
    for axis in _fastest_first(order, len(sizes)):
        size, subsize, start = sizes[axis], subsizes[axis], starts[axis]
        if size < 1 or subsize < 0 or start < 0 or start + subsize > size:
            detail = "a subarray of {subsizes} at {starts} does not fit in an array of {sizes}"
            raise error(c.ERR_ARG, detail.format_map(given))
        displacement += start * extent
        extent *= size
    made = TypeMap([(displacement, 1, 0, _box(old, sizes, subsizes, order))])
    made.lb, made.extent = 0, extent
    made.recipe = Recipe("SUBARRAY", [old], given)
    return made


@lru_cache(maxsize=64)
def _box(old: TypeMap, sizes: Sequence[int], subsizes: Sequence[int], order: int) -> TypeMap:
    """A box at an array's origin. A transpose has thousands of each, at different places."""
    made, stride = old, old.extent
    for axis in _fastest_first(order, len(sizes)):
        made = TypeMap([(0, subsizes[axis], stride, made)])
        stride *= sizes[axis]
    return made


def darray(
    old: TypeMap,
    size: int,
    rank: int,
    gsizes: list[int],
    distribs: list[int],
    dargs: list[int],
    psizes: list[int],
    order: int,
) -> TypeMap:
    """One process's share of an array that is distributed over a grid of processes."""
    if not 0 <= rank < size:
        raise error(c.ERR_RANK, f"there is no rank {rank} in a grid of {size}")
    if min(psizes, default=1) < 1 or prod(psizes) != size:
        raise error(c.ERR_ARG, f"a grid of {psizes} does not have {size} processes")
    # The grid is numbered in row-major order, whatever the array's order.
    places = [rank // prod(psizes[axis + 1 :]) % psizes[axis] for axis in range(len(psizes))]
    axes = {"gsizes": gsizes, "distribs": distribs, "dargs": dargs, "psizes": psizes}
    made = old
    for axis in _fastest_first(order, len(gsizes)):
        length, processes = gsizes[axis], psizes[axis]
        width = _block_width(length, distribs[axis], dargs[axis], processes)
        first, period = places[axis] * width, processes * width
        whole = len(range(first, length - width + 1, period))
        last = first + whole * period
        pieces = [
            (first * made.extent, whole, period * made.extent, _strided(made, 1, width, 0)),
            (last * made.extent, max(length - last, 0), made.extent, made),
        ]
        made = _bounded(TypeMap(pieces), 0, length * made.extent)
    return _made(made, "DARRAY", old, size=size, rank=rank, **axes, order=order)


def _made(typemap: TypeMap, combiner: str, *parts: TypeMap, **given: int | list[int]) -> TypeMap:
    typemap.recipe = Recipe(combiner, list(parts), given)
    return _announced(typemap)


def _announced(typemap: TypeMap) -> TypeMap:
    if running.task is not None and (observer := observer_of(DatatypeObserver)) is not None:
        observer.datatype_created(running.task, typemap)
    return typemap


def _strided(old: TypeMap, count: int, blocklength: int, stride: int) -> TypeMap:
    _require_counts([count, blocklength])
    block = TypeMap([(0, blocklength, old.extent, old)])
    return TypeMap([(0, count if blocklength and old.size else 0, stride, block)])


def _bounded(old: TypeMap, lb: int, extent: int) -> TypeMap:
    made = TypeMap([(0, 1, 0, old)])
    made.lb, made.extent = lb, extent
    return made


def _block_width(length: int, how: int, arg: int, processes: int) -> int:
    """Every distribution is a cyclic one, with blocks this wide."""
    default = arg == c.DISTRIBUTE_DFLT_DARG
    if length < 1:
        raise error(c.ERR_ARG, f"a distributed array cannot have a dimension of {length}")
    if how == c.DISTRIBUTE_NONE and processes == 1:
        return length
    if how == c.DISTRIBUTE_BLOCK and (default or arg * processes >= length):
        return -(-length // processes) if default else arg
    if how == c.DISTRIBUTE_CYCLIC and (default or arg > 0):
        return 1 if default else arg
    detail = f"distribution {how} with argument {arg} cannot deal {length} items to {processes}"
    raise error(c.ERR_ARG, detail + " processes")


def _fastest_first(order: int, dimensions: int) -> range:
    if order not in (c.ORDER_C, c.ORDER_FORTRAN):
        raise error(c.ERR_ARG, f"the order must be ORDER_C or ORDER_FORTRAN, not {order}")
    if not dimensions:
        raise error(c.ERR_ARG, "an array needs at least one dimension")
    return range(dimensions - 1, -1, -1) if order == c.ORDER_C else range(dimensions)


def _require_counts(counts: Sequence[int]) -> None:
    if min(counts, default=0) < 0:
        raise error(c.ERR_COUNT, f"a datatype cannot have {min(counts)} blocks or elements")

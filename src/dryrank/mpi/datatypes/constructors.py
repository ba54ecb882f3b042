"""The type maps that MPI's datatype constructors describe."""

from collections.abc import Sequence
from math import prod

from dryrank.mpi import constants as c
from dryrank.mpi.datatypes.typemap import TypeMap
from dryrank.mpi.errors import error


def vector(old: TypeMap, count: int, blocklength: int, stride: int) -> TypeMap:
    """Equal blocks, `stride` bytes apart."""
    _require_counts([count, blocklength])
    block = TypeMap([(0, blocklength, old.extent, old)])
    return TypeMap([(0, count if blocklength and old.size else 0, stride, block)])


def indexed(old: TypeMap, blocklengths: Sequence[int], displacements: Sequence[int]) -> TypeMap:
    """Blocks of one type at displacements in bytes."""
    _require_counts(blocklengths)
    blocks = zip(displacements, blocklengths, strict=True)
    return TypeMap([(displacement, length, old.extent, old) for displacement, length in blocks])


def struct(
    blocklengths: Sequence[int], displacements: Sequence[int], parts: Sequence[TypeMap]
) -> TypeMap:
    """Blocks of any types, padded as a C compiler would unless, as in MPICH, all are of one."""
    _require_counts(blocklengths)
    blocks = zip(displacements, blocklengths, parts, strict=True)
    made = TypeMap([(at, length, part.extent, part) for at, length, part in blocks])
    if len(set(parts)) > 1:
        made.extent += -made.extent % made.alignment
    return made


def resized(old: TypeMap, lb: int, extent: int, shift: int = 0) -> TypeMap:
    """The same data, moved by `shift` bytes, between new bounds."""
    made = TypeMap([(shift, 1, 0, old)])
    made.lb, made.extent = lb, extent
    return made


def subarray(
    old: TypeMap, sizes: list[int], subsizes: list[int], starts: list[int], order: int
) -> TypeMap:
    """A box inside an array."""
    for size, subsize, start in _fastest_first(order, sizes, subsizes, starts):
        if size < 1 or subsize < 0 or start < 0 or start + subsize > size:
            detail = f"a subarray of {subsizes} at {starts} does not fit in an array of {sizes}"
            raise error(c.ERR_ARG, detail)
        row = TypeMap([(start * old.extent, subsize, old.extent, old)])
        old = resized(row, 0, size * old.extent)
    return old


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
    for length, how, arg, processes, place in _fastest_first(
        order, gsizes, distribs, dargs, psizes, places
    ):
        width = _block_width(length, how, arg, processes)
        first, period = place * width, processes * width
        whole = len(range(first, length - width + 1, period))
        last = first + whole * period
        pieces = [
            (first * old.extent, whole, period * old.extent, vector(old, 1, width, 0)),
            (last * old.extent, max(length - last, 0), old.extent, old),
        ]
        old = resized(TypeMap(pieces), 0, length * old.extent)
    return old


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


def _fastest_first(order: int, *columns: list[int]) -> list[tuple[int, ...]]:
    if order not in (c.ORDER_C, c.ORDER_FORTRAN):
        raise error(c.ERR_ARG, f"the order must be ORDER_C or ORDER_FORTRAN, not {order}")
    if not columns[0]:
        raise error(c.ERR_ARG, "an array needs at least one dimension")
    axes = list(zip(*columns, strict=True))
    return axes[::-1] if order == c.ORDER_C else axes


def _require_counts(counts: Sequence[int]) -> None:
    if min(counts, default=0) < 0:
        raise error(c.ERR_COUNT, f"a datatype cannot have {min(counts)} blocks or elements")

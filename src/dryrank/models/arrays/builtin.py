"""The classic arrays (Kung and Leiserson, 1978; Stone, 1971), each with where its answer is."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dryrank.errors import InputError
from dryrank.models.arrays.cells import Cells, Design
from dryrank.models.arrays.wiring import grid_named
from dryrank.models.parameters import at_most, listed, whole

MOST_STEPS = 10**9  # cells × beats: a product of 512 × 512 matrices has 402 million
MOST_BEATS = 200_000
LONGEST = 1 << 20


class BuiltIn(NamedTuple):
    design: Design
    answer: Callable[[Cells], Any]


def _multiply_add(a: Any, b: Any, c: Any) -> dict[str, Any]:
    return {"c": c + a * b}


def _add(a: Any, b: Any) -> dict[str, Any]:
    return {"a": a + b, "b": a + b}


def fir(a: NDArray[Any], b: NDArray[Any]) -> BuiltIn:
    """The signal b moves east past the resident weights a, and the sums move west.

    Values enter at every other beat, or half of the pairs would pass without meeting.
    """
    taps, sums = len(a), len(a) + len(b) - 1
    _limit(taps, 2 * sums + 3 * taps)
    zeros = [0] * (taps - 1)
    signal = _spaced([*zeros, *b.tolist(), *zeros])
    inputs = {"b": [signal], "c": [[None] * (taps - 1) + _spaced([0] * sums)]}
    flows = {"b": "east", "c": "west"}
    design = Design(_multiply_add, grid_named(f"line:{taps}"), flows, inputs, {"a": a})
    return BuiltIn(design, lambda cells: np.array(cells.flows["c"].drained[0]))


def inner_product(a: NDArray[Any], b: NDArray[Any]) -> BuiltIn:
    """One sum of the FIR array."""
    if len(a) != len(b):
        raise InputError(f"a has {len(a)} numbers and b has {len(b)}; they must be equally long")
    _limit(len(a), 3 * len(a))
    inputs = {"b": [_spaced(b.tolist())], "c": [[None] * (len(a) - 1) + [0]]}
    flows = {"b": "east", "c": "west"}
    design = Design(_multiply_add, grid_named(f"line:{len(a)}"), flows, inputs, {"a": a[::-1]})
    return BuiltIn(design, lambda cells: cells.flows["c"].drained[0][0])


def matvec(a: NDArray[Any], b: NDArray[Any]) -> BuiltIn:
    """The vector moves east, and each cell takes one row of the matrix from the north."""
    _check_inner(a, b)
    _limit(len(a), sum(a.shape))
    inputs = {"a": _skewed(a), "b": [b.tolist()]}
    flows = {"a": "south", "b": "east"}
    design = Design(_multiply_add, grid_named(f"mesh:1x{len(a)}"), flows, inputs, {"c": 0})
    return BuiltIn(design, lambda cells: cells.registers["c"])


def matmul(a: NDArray[Any], b: NDArray[Any]) -> BuiltIn:
    """Rows of a move east, columns of b move south, and each sum stays: 3n − 2 beats."""
    _check_inner(a, b)
    rows, columns = len(a), b.shape[1]
    _limit(rows * columns, rows + columns + len(b))
    inputs = {"a": _skewed(a), "b": _skewed(b.T)}
    flows = {"a": "east", "b": "south"}
    design = Design(_multiply_add, grid_named(f"mesh:{rows}x{columns}"), flows, inputs, {"c": 0})
    return BuiltIn(design, lambda cells: cells.registers["c"].reshape(rows, columns))


def shuffle_sum(a: NDArray[Any]) -> BuiltIn:
    """After log n steps of shuffle, exchange and add, every cell has the sum."""
    steps = (len(a) - 1).bit_length()
    padded = np.concatenate([a, np.zeros(2**steps - len(a), a.dtype)])
    flows = {"a": "shuffle", "b": "shuffle-exchange"}
    grid = grid_named(f"shuffle-exchange:{2**steps}")
    design = Design(_add, grid, flows, {}, {"a": padded, "b": padded}, steps)
    return BuiltIn(design, lambda cells: cells.registers["a"].tolist()[0])


# With the dimensions of each operand.
BUILT_IN: dict[str, tuple[Callable[..., BuiltIn], dict[str, int]]] = {
    "fir": (fir, {"a": 1, "b": 1}),
    "inner-product": (inner_product, {"a": 1, "b": 1}),
    "matvec": (matvec, {"a": 2, "b": 1}),
    "matmul": (matmul, {"a": 2, "b": 2}),
    "shuffle-sum": (shuffle_sum, {"a": 1}),
}


def build(name: str, given: dict[str, Any], n: Any, seed: int) -> tuple[BuiltIn, dict[str, Any]]:
    """The array, and its operands. Those not given are random digits, n of them to a side."""
    make, dimensions = BUILT_IN[name]
    side = whole("n", n, LONGEST if max(dimensions.values()) == 1 else 1024)
    digits = np.random.default_rng(abs(seed))
    operands = {
        key: digits.integers(10, size=(side,) * ndim)
        if given.get(key) is None
        else _operand(key, given[key], ndim)
        for key, ndim in dimensions.items()
    }
    return make(**_exact(operands)), operands


def _operand(name: str, given: Any, ndim: int) -> NDArray[Any]:
    wanted = "a list of numbers" if ndim == 1 else "a matrix of numbers, such as '1,2;3,4'"
    try:
        if isinstance(given, str):
            rows = [[_number(item) for item in listed(name, row)] for row in given.split(";")]
            given = rows[0] if ndim == len(rows) == 1 else rows
        operand = np.asarray(given)
    except ValueError:
        raise InputError(f"{name} must be {wanted}") from None
    if operand.ndim != ndim or not operand.size or operand.dtype.kind not in "biufc":
        raise InputError(f"{name} must be {wanted}")
    return operand


def _number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def _exact(operands: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """Widen the operands; integers whose sums could pass 64 bits are refused."""
    if any(operand.dtype.kind in "fc" for operand in operands.values()):
        return {key: a.astype(np.result_type(a, float)) for key, a in operands.items()}
    bound = max(max(operand.shape) for operand in operands.values())
    for operand in operands.values():
        bound *= max(int(operand.max()), -int(operand.min()))
    if bound >= 2**63:
        raise InputError("the sums could pass 64 bits; give the numbers as floats")
    return {key: operand.astype(np.int64) for key, operand in operands.items()}


def _check_inner(a: NDArray[Any], b: NDArray[Any]) -> None:
    if a.shape[1] != len(b):
        raise InputError(f"a has {a.shape[1]} columns, so b needs as many rows, not {len(b)}")


def _limit(cells: int, beats: int) -> None:
    at_most("beats", beats, MOST_BEATS)
    at_most("steps of a cell", cells * beats, MOST_STEPS)


def _skewed(rows: NDArray[Any]) -> list[list[Any]]:
    return [[None] * delay + row for delay, row in enumerate(rows.tolist())]


def _spaced(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value, None)][:-1]

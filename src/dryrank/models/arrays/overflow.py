"""Registers as a user's cell gets them: arithmetic that would wrap a signed integer is refused."""

from typing import Any

import numpy as np

from dryrank.errors import InputError

# Each with its counterpart in floats.
_GROWING = {
    each: each for each in (np.add, np.subtract, np.multiply, np.square, np.power, np.matmul)
} | {np.left_shift: lambda x, bits: x * 2**bits}


class Checked(np.ndarray[Any, Any]):
    def __array_ufunc__(self, ufunc: Any, method: Any, *operands: Any, **options: Any) -> Any:
        operands = tuple(map(_plain, operands))
        if "out" in options:
            options["out"] = tuple(map(_plain, options["out"]))
        options = {name: _plain(value) for name, value in options.items()}
        rough = _in_floats(ufunc, operands) if method == "__call__" else None
        result = getattr(ufunc, method)(*operands, **options)
        if rough is not None and result.dtype.kind == "i":
            bits = 8 * result.itemsize  # a wrap is off by a multiple of 2**bits
            if np.any(abs(rough - result) > 2.0 ** (bits - 1), where=options.get("where", True)):
                raise InputError(
                    f"a cell's {ufunc.__name__} passes {bits} bits; give the numbers as floats, "
                    "or as unsigned integers if they are meant to wrap"
                )
        return checked(result)

    def __array_function__(self, *call: Any) -> Any:
        """`numpy.where` and its like would give a plain array."""
        return checked(super().__array_function__(*call))


def checked(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(checked, value))
    return value.view(Checked) if type(value) is np.ndarray else value


def _plain(value: Any) -> Any:
    return value.view(np.ndarray) if isinstance(value, Checked) else value


def _in_floats(ufunc: Any, operands: tuple[Any, ...]) -> Any:
    """None if it cannot wrap."""
    if ufunc not in _GROWING or any(np.asarray(each).dtype.kind not in "biu" for each in operands):
        return None
    with np.errstate(all="ignore"):
        return _GROWING[ufunc](*(np.asarray(each, float) for each in operands))

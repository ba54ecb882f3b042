"""What library functions do to the arrays that they are given.

A function that is not known here is taken to do nothing, as is one that touches elements
that only it knows: a guess could raise a false alarm. The user's own are instrumented inside.
"""

import types
from enum import Enum, auto
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np


class Effect(Enum):
    NONE = auto()
    READ = auto()  # the array, or those in a list, a tuple or a dictionary
    ITERATE = auto()  # which reads a vector, but only takes views of a matrix
    PACK = auto()  # which copies an array only if it has gaps
    WRITE = auto()
    INDEXED = auto()  # by the next argument
    FLATLY_INDEXED = auto()
    INDEX_TO_READ = auto()
    INDEX_TO_WRITE = auto()


class Rule(NamedTuple):
    first: tuple[Effect, ...] = ()  # on the first positional arguments
    rest: Effect = Effect.NONE
    keywords: Effect = Effect.NONE
    receiver: Effect = Effect.NONE  # on the array that a method belongs to

    def on(self, argument: int | str) -> Effect:
        if isinstance(argument, int):
            return self.first[argument] if argument < len(self.first) else self.rest
        if argument == "like":
            return Effect.NONE
        return Effect.WRITE if argument == "out" and self.keywords is _READ else self.keywords


_NONE, _READ, _WRITE = Effect.NONE, Effect.READ, Effect.WRITE
NOTHING = Rule()
_READS = Rule((), _READ, _READ)
_READS_FIRST = Rule((_READ,))
_WRITES_FIRST = Rule((_WRITE,), _READ)
TAKE_AN_INDEX = frozenset(("at", "item", "put", "take"))


def _each(names: str, rule: Rule) -> dict[str, Rule]:
    return dict.fromkeys(names.split(), rule)


_NUMPY = {
    **_each(
        """array_split as_strided asanyarray asarray asarray_chkfinite asmatrix atleast_1d
        atleast_2d atleast_3d broadcast broadcast_arrays broadcast_to byte_bounds can_cast
        common_type diag diagonal dsplit empty_like expand_dims flip fliplr flipud from_dlpack
        frombuffer full_like hsplit imag iscomplexobj isfortran isrealobj isscalar iterable
        matrix_transpose may_share_memory moveaxis ndarray ndim nditer ones_like permute_dims real
        recarray require reshape result_type rollaxis rot90 shape shares_memory size
        sliding_window_view split squeeze swapaxes transpose unstack vsplit zeros_like as_array
        as_ctypes diag_indices_from tril_indices_from triu_indices_from
        choice choose compress delete extract fill_diagonal trace tril triu""",
        NOTHING,
    ),
    **_each("place put_along_axis putmask take_along_axis", Rule((_NONE,), _READ)),
    "at": Rule((Effect.INDEXED, Effect.INDEX_TO_WRITE), _READ),
    "put": Rule((Effect.FLATLY_INDEXED, Effect.INDEX_TO_WRITE), _READ),
    "take": Rule((Effect.FLATLY_INDEXED, Effect.INDEX_TO_READ)),
    **_each("ascontiguousarray asfortranarray ravel", Rule((Effect.PACK,))),
    **_each("copyto shuffle", _WRITES_FIRST),
}
_ARRAY_METHODS = {
    **_each(
        """all any argmax argmin argpartition argsort astype clip copy count cumprod cumsum decode
        dot dump dumps flatten hex max mean min nonzero prod repeat round rstrip searchsorted split
        std strip sum tobytes tofile tolist var""",
        _READS._replace(receiver=_READ),
    ),
    **_each("fill partition reverse sort", Rule(receiver=_WRITE)),
    **_each("item take", Rule((Effect.INDEX_TO_READ,), receiver=Effect.FLATLY_INDEXED)),
    "put": Rule((Effect.INDEX_TO_WRITE,), _READ, receiver=Effect.FLATLY_INDEXED),
    "ravel": Rule(receiver=Effect.PACK),
}
_SINGLE_ITEM = Rule(receiver=_READ)
_BY_PACKAGE = {
    "builtins": {
        **_each("abs bool bytearray bytes complex divmod float format int pow print", _READS),
        **_each("repr round str sum from_bytes", _READS),
        **_each(
            "all any enumerate extend filter frozenset list map max min reversed set sorted tuple"
            " zip",
            Rule((), Effect.ITERATE),
        ),
    },
    "dryrank": _each(
        """allgather allreduce alltoall bsend exscan gather ibsend isend issend reduce scan send
        sendrecv ssend""",
        _READS_FIRST,
    ),
    "copy": _each("deepcopy", _READS_FIRST) | _each("copy", Rule((Effect.ITERATE,))),
    "_io": _each("write", _READS_FIRST) | _each("readinto", _WRITES_FIRST),
    "_pickle": _each("dump dumps loads", _READS_FIRST),
    "_struct": _each("unpack", _READS),
    "array": _each("array", _READS),
}
_READING_PACKAGES = frozenset(("_hashlib", "math", "statistics", "zlib"))
_METHODS = (types.BuiltinMethodType, types.MethodType)
_FUNCTIONS = (types.FunctionType, type, type(np.sum))


def rule_for(function: Any, is_array_method: bool) -> Rule:
    if is_array_method:
        if function.__name__ == "item" and function.__self__.size == 1:
            return _SINGLE_ITEM
        return _ARRAY_METHODS.get(function.__name__, NOTHING)
    kind = type(function)
    if kind is np.ufunc:
        return Rule((_READ,) * function.nin, _WRITE, _READ)
    if kind in _METHODS:
        owner = function.__self__
        module = getattr(function, "__module__", None)
        if module is None:
            module = (owner if isinstance(owner, type) else type(owner)).__module__
        return _rule(module, getattr(function, "__name__", ""))
    return _rule(function.__module__, function.__name__) if kind in _FUNCTIONS else NOTHING


@lru_cache(maxsize=4096)
def _rule(module: str | None, name: str) -> Rule:
    package = str(module).partition(".")[0]
    if package == "numpy" and not f"{module}.".startswith("numpy.ma."):
        return _NUMPY.get(name, _READS)
    if package == "scipy":  # whose classes and their kin may only keep what they are given
        return _READS if name.islower() and not name.endswith(("matrix", "array")) else NOTHING
    if package in _READING_PACKAGES:
        return _READS
    return _BY_PACKAGE.get(package, {}).get(name, NOTHING)

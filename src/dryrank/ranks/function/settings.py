"""Each rank imports the user's modules anew, and is then given what the host has set in them.

A value is carried over if its module computes it alike in every process, for then any difference
is the host's doing. Any other, such as a process id or a random number, is each rank's own.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from dryrank.ranks.function.derived import Derivation
from dryrank.ranks.launcher_variables import NAMES
from dryrank.source.modules import is_users, package_of

_ALIKE_MODULES = re.compile(
    """__future__ | argparse | ast | bisect | cmath | collections | configparser | copy | csv
    | dataclasses | decimal | enum | fractions | functools | glob | itertools | json | math
    | operator | pathlib | re | string | struct | tomllib | types | typing | yaml""",
    re.VERBOSE,
)
_ALIKE_PARTS = re.compile(
    rf"""numpy\.(?!random|empty|ndarray|lib|_).*
    | scipy\.(constants|special|linalg)(\..*)?
    | sys\.(argv|float_info|maxsize|platform)\b.*
    | os\.(path|sep|getcwd|listdir|makedirs)\b.*
    | os\.(environ|environ\.get|getenv)\['(?!{"|".join(NAMES)}|OMP_|\w*_NUM_THREADS)\w+'\]""",
    re.VERBOSE,
)
_ATOMS = (type(None), bool, int, float, complex, str, bytes, range)
_OF_VALUES = ("pathlib", "fractions", "decimal")  # the packages of other plain values

Setting = tuple[Any, str, Any]  # a module, the path from it, and the value


def settings_of(modules: Iterable[str]) -> Iterator[Setting]:
    known: dict[str, dict[str, Any]] = {}
    for name in modules:
        module = sys.modules.get(name)
        yield from ((module, path, value) for path, value in _carried(name, known).items())


def _carried(name: str, known: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A module's values by their paths. `known` keeps the answers."""
    if name not in known:
        known[name] = {}  # for modules that import each other
        if is_users(module := sys.modules.get(name)):
            assert module is not None
            derivation = Derivation(vars(module), _may_differ, partial(_is_alike, known))
            known[name] = dict(_values(module, derivation))
    return known[name]


def _may_differ(module: str) -> bool:
    return not _ALIKE_MODULES.fullmatch(package_of(module))


def _is_alike(known: dict[str, dict[str, Any]], dotted: str) -> bool:
    module, _, name = dotted.rpartition(".")
    values = _carried(module, known)
    return _is_plain(values[name]) if name in values else bool(_ALIKE_PARTS.fullmatch(dotted))


def _values(module: ModuleType, derivation: Derivation) -> Iterator[tuple[str, Any]]:
    differing = derivation.derived | derivation.sources
    for name, value in vars(module).items():
        if name[:2] == "__" or name in differing:
            continue
        if _is_plain(value) or (_is_replacement(value, module) and name not in derivation.origins):
            yield name, value
        elif _has_settings(value, module):
            inner = vars(value).items()
            yield from ((f"{name}.{key}", x) for key, x in inner if key[:1] != "_" and _is_plain(x))


def apply(settings: Iterable[Setting]) -> None:
    for owner, path, value in settings:
        *way, name = path.split(".")
        for step in way:
            owner = getattr(owner, step, None)
        if owner is not None and not _is_same(getattr(owner, name, owner), value):
            setattr(owner, name, value)


def _is_plain(value: Any) -> bool:
    kind = type(value)
    if kind in (list, tuple, set, frozenset, dict):
        return all(map(_is_plain, value.items() if kind is dict else value))
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray | numpy.generic):
        return not (value.dtype.hasobject or isinstance(value, numpy.memmap))
    is_dtype = numpy and isinstance(value, numpy.dtype)
    return bool(kind in _ATOMS or is_dtype or package_of(kind.__module__) in _OF_VALUES)


def _is_replacement(value: Any, module: ModuleType) -> bool:
    """A function that the host has put in another's place."""
    return type(value) is FunctionType and value.__module__ != module.__name__


def _has_settings(value: Any, module: ModuleType) -> bool:
    kind = value if isinstance(value, type) else type(value)
    return kind.__module__ in (module.__name__, "argparse", "types") and hasattr(value, "__dict__")


def _is_same(own: Any, hosts: Any) -> bool:
    """An object that has not changed keeps its identity."""
    kind = type(own)
    if kind is not type(hosts):
        return False
    if kind is dict:
        return _is_same(list(own.items()), list(hosts.items()))
    if kind in (list, tuple):
        return len(own) == len(hosts) and all(map(_is_same, own, hosts))
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(own, numpy.ndarray):
        may_be_nan = own.dtype.kind in "fc"
        return own.dtype == hosts.dtype and bool(numpy.array_equal(own, hosts, may_be_nan))
    return bool(own == hosts)

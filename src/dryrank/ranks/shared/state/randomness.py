"""Each process has its own global generators, and what is left unseeded follows the run's seed."""

import itertools
import sys
from _thread import RLock  # bound now, because a run has its own
from functools import cache
from types import ModuleType
from typing import Any

from dryrank.ranks import seeds
from dryrank.ranks.shared.patches import Patches
from dryrank.ranks.shared.process import Private, PythonProcess, current
from dryrank.ranks.shared.stand_ins import FREE, Function, costing
from dryrank.ranks.timing.stopwatch import unmeasured


def _seed(process: PythonProcess, generator: int) -> int:
    return seeds.seed_of(process.ranks.options.seed, process.rank, generator)


def _new_python_state(process: PythonProcess) -> Any:
    with unmeasured():
        return sys.modules["random"].Random(_seed(process, seeds.PYTHON_GLOBAL))


def _new_numpy_state(process: PythonProcess) -> Any:
    with unmeasured():
        random = sys.modules["numpy.random"]
        return random.RandomState(random.MT19937(_seed(process, seeds.NUMPY_GLOBAL)))


_entropy = Private(lambda process: itertools.count(_seed(process, seeds.FIRST_OTHER)))
_python = Private(_new_python_state)
_numpy = Private(_new_numpy_state)
_own_module: Private[ModuleType] = Private(lambda _: ModuleType("random"))


def install(patches: Patches) -> None:
    patches.when_imported("random", _divert_python)
    patches.when_imported("numpy.random", _divert_numpy)
    # Names of temporary files must differ between runs with one seed.
    patches.when_imported(
        "tempfile",
        lambda _, module: patches.replace(module, "_Random", sys.modules["random"].SystemRandom),
    )


def own_module(process: PythonProcess, shared: ModuleType) -> ModuleType:
    """The `random` that a process's own code imports.

    Its functions are the generator's own methods. Looking the generator up on each call would
    triple the measured time of a Monte Carlo loop.
    """
    module = _own_module.of(process)
    names = vars(module)

    @costing(FREE)
    def find(name: str) -> Any:
        if name in shared.__all__:  # a module with this hook is slower to read
            generator = _python.of(process)
            own = {key: getattr(generator, key) for key in _methods(shared, shared._inst)}
            names.update(vars(shared) | own)
            del names["__getattr__"]
        return names[name] if name in names else getattr(shared, name)

    if names["__spec__"] is None:
        names.update(__getattr__=find, __spec__=shared.__spec__, __all__=shared.__all__)
    return module


@cache
def _methods(module: Any, generator: object) -> list[str]:
    """The names of a module's functions that are methods of its global generator."""
    functions = {name: getattr(module, name) for name in module.__all__}
    real = {name: getattr(each, "real", each) for name, each in functions.items()}
    return [name for name in real if getattr(real[name], "__self__", None) is generator]


def _divert_python(patches: Patches, random: Any) -> None:
    def seed(
        process: PythonProcess, real: Function, self: Any, a: Any = None, version: int = 2
    ) -> None:
        real(self, next(_entropy.of(process)) if a is None else a, version)

    for name in _methods(random, random._inst):
        patches.divert(random, name, _python)
    patches.divert(random.Random, "seed", seed)


def _divert_numpy(patches: Patches, random: Any) -> None:
    shared = random.mtrand._rand

    def seed(process: PythonProcess, _: Function, seed: Any = None) -> None:
        kind = type(_numpy.of(process)._bit_generator)
        if kind is random.MT19937:
            _numpy.of(process).seed(seed)
        else:
            _numpy.of(process).__init__(kind(seed))

    def sample(process: PythonProcess, _: Function, /, *args: Any, **kwargs: Any) -> Any:
        return _numpy.of(process).random_sample(*args, **kwargs)

    others: dict[str, Any] = {
        "seed": seed,
        "sample": sample,
        "ranf": sample,
        "get_bit_generator": lambda process, _: _numpy.of(process)._bit_generator,
        "set_bit_generator": lambda p, _, bitgen: _numpy.of(p).__init__(bitgen),
    }
    for name, inside in (dict.fromkeys(_methods(random, shared), _numpy) | others).items():
        patches.divert(random, name, inside)
    patches.divert(random.bit_generator, "randbits", lambda p, _, bits: next(_entropy.of(p)))
    # No other task runs while a number is drawn, and our lock would double the time of one.
    for name in {"Lock", "RLock"} & vars(random.bit_generator).keys():
        patches.replace(random.bit_generator, name, RLock)
    stand_in = _stand_in_for(shared)
    patches.replace(random.mtrand, "_rand", stand_in)
    # If the host has imported them, SciPy's distributions have kept the real one.
    for each in vars(sys.modules.get("scipy.stats", sys)).values():
        if getattr(each, "_random_state", None) is shared:
            patches.replace(each, "_random_state", stand_in)


@cache
def _stand_in_for(shared: Any) -> Any:
    """Libraries that are given no generator take NumPy's global one, and keep it."""

    def forward(_: object, name: str) -> Any:
        process = current()
        return getattr(shared if process is None else _numpy.of(process), name)

    kind: Any = type("RandomState", (type(shared),), {})
    stand_in = kind(0)
    kind.__getattribute__ = forward
    return stand_in

"""What instrumented code calls. Each hook hands back the value that it was shown."""

import array
import builtins
import ctypes
from functools import lru_cache
from inspect import getattr_static, ismemberdescriptor
from types import BuiltinMethodType
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from dryrank.engine.task import Task, running
from dryrank.faults.races.callees import NOTHING, Effect, Rule, rule_for
from dryrank.faults.races.footprint import Footprint, of_array, of_index
from dryrank.mpi.buffers.public import buffer

NAME = "__dryrank_watch__"  # in builtins

_ARRAYS = (np.ndarray, np.flatiter, bytearray, memoryview, array.array, buffer, ctypes.Array)
_SLICED_BY_COPY = (bytearray, array.array)
_CONTAINERS = (list, tuple, dict)
_HOLDERS = _ARRAYS + _CONTAINERS
SHORT = 16  # a longer container is searched for arrays only if it begins with one
DEEPEST = 3


@lru_cache(maxsize=256)
def _is_array(kind: type) -> bool:
    return issubclass(kind, _ARRAYS)


class Listener(Protocol):
    def watches(self, task: Task) -> bool: ...

    def touch(self, task: Task, footprint: Footprint, writes: bool, polls: bool) -> None: ...


class Watch:
    def __init__(self) -> None:
        self._listener: Listener | None = None
        self._rules: dict[int, Rule] = {}  # for the function last seen at each call in the source
        self._indexed: dict[int, Any] = {}  # by call: an array whose index is yet to come

    def report_to(self, listener: Listener | None) -> None:
        # The name stays, since instrumented functions may outlive their run.
        setattr(builtins, NAME, self)
        self._listener = listener
        self._rules.clear()
        self._indexed.clear()

    def read(self, value: Any, polls: bool = False) -> Any:
        if _is_array(type(value)) and self._is_on():
            self._touch(of_array(_elements(value)), False, polls)
        return value

    def tested(self, value: Any, polls: bool = False) -> Any:
        """The truth of any other kind of array is only its length."""
        return self.read(value, polls) if type(value) is np.ndarray else value

    def iterated(self, value: Any) -> Any:
        if _is_array(type(value)) and self._is_on():
            self._apply(Effect.ITERATE, value)
        return value

    def shown(self, value: Any) -> Any:
        if issubclass(type(value), _HOLDERS) and self._is_on():
            self._apply(Effect.READ, value)
        return value

    def updated(self, value: Any, *attributes: str) -> None:
        """An augmented assignment has ended. Looking for its target must run no property."""
        if (attributes or _is_array(type(value))) and self._is_on():
            for name in attributes:
                value = _stored_attribute(value, name)
            self._apply(Effect.WRITE, value)

    def indexed(self, value: Any, polls: bool = False) -> Any:
        if _is_array(type(value)) and self._is_on():
            return _IndexedArray(value, polls)
        return value

    def indexed_for_update(self, value: Any) -> Any:
        if type(value) in _CONTAINERS and self._is_on():
            return _IndexedContainer(value)
        return self.indexed(value)

    def callee(self, function: Any, site: int, polls: bool = False) -> Any:
        if not self._is_on():
            self._rules[site] = NOTHING
            return function
        owner = function.__self__ if type(function) is BuiltinMethodType else None
        rule = self._rules[site] = rule_for(function, _is_array(type(owner)))
        if rule.receiver is not Effect.NONE:
            self._pass(rule.receiver, owner, site, polls)
        return function

    def argument(self, value: Any, site: int, which: int | str, polls: bool = False) -> Any:
        rule = self._rules.get(site, NOTHING)
        if rule is not NOTHING and self._is_on():
            self._pass(rule.on(which), value, site, polls)
        return value

    def touch_part(self, whole: Any, index: Any, writes: bool, polls: bool = False) -> None:
        if type(index) is not int:
            self.shown(index)
        try:
            footprint = of_index(_elements(whole), index)
        except (ArithmeticError, IndexError, TypeError, ValueError):
            return  # a subclass has indices of its own, or the call is about to fail
        self._touch(footprint, writes, polls)

    def _pass(self, effect: Effect, value: Any, site: int, polls: bool) -> None:
        """Follow one value into a call."""
        if effect in (Effect.INDEXED, Effect.FLATLY_INDEXED):
            if issubclass(type(value), np.ndarray):
                self._indexed[site] = value if effect is Effect.INDEXED else value.flat
        elif effect not in (Effect.INDEX_TO_READ, Effect.INDEX_TO_WRITE):
            self._apply(effect, value, polls)
        elif site in self._indexed:
            self.touch_part(self._indexed.pop(site), value, effect is Effect.INDEX_TO_WRITE, polls)

    def _touch(self, footprint: Footprint, writes: bool, polls: bool) -> None:
        task = running.task
        if self._listener is not None and task is not None and footprint.start < footprint.stop:
            task.calls += 1  # or the timer that looks for spinning loops may switch tasks midway
            try:
                self._listener.touch(task, footprint, writes, polls and not writes)
            finally:
                task.calls -= 1

    def _is_on(self) -> bool:
        task = running.task
        return self._listener is not None and task is not None and self._listener.watches(task)

    def _apply(self, effect: Effect, value: Any, polls: bool = False, depth: int = 0) -> None:
        if effect is Effect.NONE:
            return
        if _is_array(type(value)):
            elements = _elements(value)
            if effect is Effect.ITERATE and (elements.ndim > 1 or elements.dtype.names):
                return
            if effect is not Effect.PACK or not elements.flags.forc:
                self._touch(of_array(elements), effect is Effect.WRITE, polls)
        elif effect is Effect.READ and type(value) in _CONTAINERS and depth < DEEPEST:
            items = value.values() if type(value) is dict else value
            if len(items) <= SHORT or issubclass(type(next(iter(items))), _HOLDERS):
                for item in items:
                    self._apply(effect, item, polls, depth + 1)


WATCH = Watch()


class _IndexedArray:
    """Stands for an array during one subscript, to learn the index."""

    __slots__ = ("_array", "_polls")

    def __init__(self, indexed: Any, polls: bool) -> None:
        self._array = indexed
        self._polls = polls

    def __getitem__(self, index: Any) -> Any:
        try:
            found = self._array[index]
        except BaseException as error:
            _hide_frame(error)
            raise
        if not _is_view(found, self._array):
            WATCH.touch_part(self._array, index, False, self._polls)
        return found

    def __setitem__(self, index: Any, value: Any) -> None:
        try:
            self._array[index] = value
        except BaseException as error:
            _hide_frame(error)
            raise
        WATCH.touch_part(self._array, index, True)
        if issubclass(type(value), _HOLDERS) and not _elements(self._array).dtype.hasobject:
            WATCH.shown(value)


class _IndexedContainer:
    """Stands for a list or a dictionary during `container[key] += value`."""

    __slots__ = ("_container",)

    def __init__(self, container: Any) -> None:
        self._container = container

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._container[key]
        except BaseException as error:
            _hide_frame(error)
            raise

    def __setitem__(self, key: Any, value: Any) -> None:
        try:
            self._container[key] = value
        except BaseException as error:
            _hide_frame(error)
            raise
        WATCH.updated(value)


def _hide_frame(error: BaseException) -> None:
    """Take the catching frame out of a traceback. A bare `raise` does not put it back."""
    if error.__traceback__ is not None:
        error.__traceback__ = error.__traceback__.tb_next


def _elements(value: Any) -> NDArray[Any]:
    """Any kind of array as a plain one of NumPy's, over the same memory."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if isinstance(value, np.flatiter) and value.base.flags.c_contiguous:
        return np.asarray(value.base).ravel()
    try:
        return np.asarray(memoryview(value))
    except (BufferError, TypeError, ValueError):  # it is released, or NumPy lacks its format
        return np.empty(0)


def _is_view(found: Any, whole: Any) -> bool:
    if isinstance(found, np.number):
        return False
    if isinstance(found, np.ndarray):
        return np.may_share_memory(np.asarray(found), _elements(whole))
    is_part = isinstance(found, (np.void, ctypes.Structure, *_ARRAYS))
    return is_part and not isinstance(found, _SLICED_BY_COPY)


def _stored_attribute(owner: Any, name: str) -> Any:
    found = getattr_static(owner, name, None)
    return found.__get__(owner) if ismemberdescriptor(found) else found

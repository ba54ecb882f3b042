"""What a process attaches to communicators, windows, files and datatypes.

Names, attributes and error handlers belong to one process, but a predefined object's core is
shared by all. So they are kept beside the cores, in a table that a rank gets on first use.
"""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from operator import index
from typing import Any

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.calls import as_compute
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import Handle
from dryrank.mpi.state import current

Callback = Callable[[Any, int, Any], Any]

_FIRST_KEYVAL = 0x74000000


@dataclass(frozen=True)
class _Keyval:
    kind: str
    copy: Callback | bool | None
    delete: Callback | bool | None
    integers_only: bool


@dataclass
class Attachments:
    """All that one process has attached to one object."""

    name: str | None = None
    errhandler: Any = None
    # An attribute keeps its callbacks after its key is freed.
    attributes: dict[int, tuple[_Keyval, Any]] = field(default_factory=dict)


class _Table:
    def __init__(self) -> None:
        self.attachments: dict[object, Attachments] = {}
        self.keyvals: dict[int, _Keyval] = {}
        self.next_keyval = _FIRST_KEYVAL


def _table() -> _Table:
    return current().own(_Table)


def attached(handle: Handle) -> Attachments:
    """An object's attachments, for reading; a null handle's are shared by its kind."""
    table = current().owned(_Table)
    return table and table.attachments.get(_identity(handle)) or Attachments()


def attach(handle: Handle) -> Attachments:
    """An object's attachments, for writing."""
    return _table().attachments.setdefault(_identity(handle), Attachments())


def _identity(handle: Handle) -> object:
    return handle._kind if handle._core is None else handle._core


def forget(handle: Handle) -> None:
    """Drop what is attached to an object that is being freed, newest attribute first."""
    for keyval in reversed(list(attached(handle).attributes)):
        _remove(handle, keyval)
    if table := current().owned(_Table):
        table.attachments.pop(_identity(handle), None)


def get_name(handle: Handle, default: str = "") -> str:
    """The name that this process gave an object."""
    name = attached(handle).name
    return default if name is None else name


def set_name(handle: Handle, name: str) -> None:
    """Name an object, for this process."""
    handle._live()
    attach(handle).name = text(name)[: c.MAX_OBJECT_NAME - 1]


def create_keyval(
    kind: str, copy_fn: Callback | bool | None, delete_fn: Callback | bool | None, nopython: bool
) -> int:
    """A new key for attributes of one kind of object."""
    table = _table()
    table.next_keyval += 1
    table.keyvals[table.next_keyval] = _Keyval(kind, copy_fn, delete_fn, nopython)
    return table.next_keyval


def free_keyval(kind: str, keyval: int) -> int:
    """Give up a key. Attributes that use it stay until they are deleted."""
    _lookup(kind, keyval)
    del _table().keyvals[keyval]
    return c.KEYVAL_INVALID


def get_attr(handle: Handle, keyval: int) -> Any:
    """An attribute's value, or None."""
    _key_for(handle, keyval)
    return attached(handle).attributes.get(keyval, (None, None))[1]


def set_attr(handle: Handle, keyval: int, attrval: Any) -> None:
    """Set an attribute, deleting the value that it had."""
    key = _key_for(handle, keyval)
    value = index(attrval) if key.integers_only else attrval
    _remove(handle, keyval)
    attach(handle).attributes[keyval] = key, value


def delete_attr(handle: Handle, keyval: int) -> None:
    """Delete an attribute, if it is set."""
    _key_for(handle, keyval)
    if code := _remove(handle, keyval):
        raise error(code, "the attribute's delete function failed", "exception")


def copy_attrs(old: Handle, new: Handle) -> None:
    """Give a duplicate the attributes whose keys ask for it."""
    for keyval, (key, value) in list(attached(old).attributes.items()):
        if callable(key.copy):
            value, code = _call_back(key.copy, old, keyval, value)
            if code:
                raise error(code, "an attribute's copy function failed", "exception")
        if key.copy and value is not NotImplemented:
            attach(new).attributes[keyval] = key, index(value) if key.integers_only else value


def _lookup(kind: str, keyval: int) -> _Keyval:
    key = _table().keyvals.get(index(keyval))
    if key is None or key.kind != kind:
        raise error(c.ERR_KEYVAL, f"{keyval} is not a key from {kind}.Create_keyval, or was freed")
    return key


def _key_for(handle: Handle, keyval: int) -> _Keyval:
    handle._live()
    held = attached(handle).attributes.get(keyval)
    return held[0] if held else _lookup(handle._kind, keyval)


def _remove(handle: Handle, keyval: int) -> int:
    """Delete an attribute and return its callback's error code."""
    attributes = attached(handle).attributes
    if keyval not in attributes:
        return c.SUCCESS
    key, value = attributes[keyval]
    code = _call_back(key.delete, handle, keyval, value)[1] if callable(key.delete) else c.SUCCESS
    attributes.pop(keyval, None)
    return code


def _call_back(function: Callback, handle: Handle, keyval: int, value: Any) -> tuple[Any, int]:
    """Run a callback. As in mpi4py, an exception is printed and becomes an error code."""
    lent = handle._wrap(handle._core)
    try:
        return as_compute(function, lent, keyval, value), c.SUCCESS
    except Exception as failure:
        traceback.print_exc()
        return None, int(failure) if isinstance(failure, MPIError) else c.ERR_OTHER
    finally:
        lent._release()

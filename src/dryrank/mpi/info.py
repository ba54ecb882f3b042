"""`MPI.Info`: hints, as a mapping from strings to strings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.errhandler import handled_by_self
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle, define, expect, wrap
from dryrank.mpi.state import current

__all__ = ["Info"]

_Pairs = Mapping[str, str] | Iterable[tuple[str, str]]


class _Entries(dict[str, str]):
    """An Info's core: a dictionary that is told from an equal one."""

    __hash__ = object.__hash__  # type: ignore[assignment]


@handled_by_self
class Info(Handle):
    """A set of hints."""

    _kind = "Info"

    def __reduce__(self) -> str | tuple[Any, ...]:
        return super().__reduce__() if self._is_named() else (type(self).Create, (self.items(),))

    def _entries(self) -> dict[str, str]:
        # INFO_ENV is one handle for all ranks, but a rank may write to it.
        entries: _Entries = self._live()
        return current().own(_Entries) if entries is INFO_ENV._core else entries

    @classmethod
    def Create(cls, items: Info | _Pairs | None = None) -> Self:
        """Make a set of hints."""
        info = wrap(cls, _Entries())
        if items is not None:
            Info.update(info, items)
        return info

    @classmethod
    def Create_env(cls, args: Sequence[str] | None = None) -> Self:
        """Make the hints that describe a command line."""
        words = [text(word) for word in ([args] if isinstance(args, str | bytes) else args or ())]
        info = wrap(cls, _Entries())
        if words:
            info.Set("command", words[0])
        if words[1:]:
            info.Set("argv", " ".join(words[1:]))
        return info

    def Free(self) -> None:
        """Make this handle null."""
        if self._live() is INFO_ENV._core:
            raise error(c.ERR_INFO, "INFO_ENV is predefined and cannot be freed")
        self._release()

    def Dup(self) -> Self:
        """Return an independent copy."""
        return wrap(type(self), _Entries(self._entries()))

    def Get(self, key: str) -> str | None:
        """Return a key's value, or None."""
        return self._entries().get(_key(key))

    def Set(self, key: str, value: str) -> None:
        """Give a key a value."""
        entries, value = self._entries(), text(value)
        if len(value.encode()) > c.MAX_INFO_VAL:
            raise error(c.ERR_INFO_VALUE, f"a value has at most {c.MAX_INFO_VAL} bytes")
        entries[_key(key)] = value

    def Delete(self, key: str) -> None:
        """Remove a key."""
        if self._entries().pop(_key(key), None) is None:
            raise error(c.ERR_INFO_NOKEY, f"there is no key {key!r}")

    def Get_nkeys(self) -> int:
        """Return the number of keys."""
        return len(self._entries())

    def Get_nthkey(self, n: int) -> str:
        """Return a key by its position."""
        keys = list(self._entries())
        if not 0 <= n < len(keys):
            raise error(c.ERR_ARG, f"there is no key number {n} among {len(keys)}")
        return keys[n]

    # As a mapping, a null Info is empty and cannot be written.

    def __len__(self) -> int:
        return len(self.keys())

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, key: str) -> str:
        value = self.get(key)
        if value is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: str) -> None:
        self.update([(key, value)])

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def get(self, key: str, default: str | None = None) -> str | None:
        """Return a key's value, or a default."""
        return self._entries().get(_key(key), default) if self else default

    def keys(self) -> list[str]:
        """Return the keys."""
        return list(hints(self))

    def values(self) -> list[str]:
        """Return the values."""
        return list(hints(self).values())

    def items(self) -> list[tuple[str, str]]:
        """Return the pairs of key and value."""
        return list(hints(self).items())

    def update(self, items: Info | _Pairs = (), **kwds: str) -> None:
        """Set many keys."""
        if not self:
            raise KeyError("INFO_NULL cannot hold keys")
        for key, value in {**dict(items), **kwds}.items():
            self.Set(key, value)

    def pop(self, key: str, *default: str) -> str:
        """Remove a key and return its value, or else the default."""
        if key not in self and default:
            (value,) = default
            return value
        value = self[key]
        self.Delete(key)
        return value

    def popitem(self) -> tuple[str, str]:
        """Remove the last key and return it with its value."""
        if not len(self):
            raise KeyError("there are no keys")
        return self._entries().popitem()

    def copy(self) -> Self:
        """Return an independent copy."""
        return self.Dup() if self else wrap(type(self), None)

    def clear(self) -> None:
        """Remove every key."""
        if self:
            self._entries().clear()


INFO_NULL = define(Info, "INFO_NULL", None)
INFO_ENV = define(Info, "INFO_ENV", _Entries(), 0x5C000001)


def hints(info: Info | None) -> dict[str, str]:
    """A copy of the entries of an Info argument, which may be null or None."""
    return dict(info._entries()) if info is not None and expect(info, Info) else {}


def _key(key: str) -> str:
    key = text(key)
    if not 0 < len(key.encode()) <= c.MAX_INFO_KEY:
        raise error(c.ERR_INFO_KEY, f"a key has from 1 to {c.MAX_INFO_KEY} bytes")
    return key

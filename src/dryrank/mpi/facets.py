"""Methods that several of MPI's classes have alike."""

from collections.abc import Callable
from typing import Any

from dryrank.mpi import attributes
from dryrank.mpi.errhandler import (
    Errhandler,
    call_errhandler,
    create_errhandler,
    get_errhandler,
    handled,
    set_errhandler,
)
from dryrank.mpi.errors import MPIError
from dryrank.mpi.handle import Handle


class HasErrhandler(Handle):
    """An object whose errors go through a handler."""

    __slots__ = ()

    @classmethod
    def Create_errhandler(cls, errhandler_fn: Callable[[Any, int], None]) -> Errhandler:
        """Make an error handler that calls a function with the object and the code."""
        return create_errhandler(cls._kind, errhandler_fn)

    def Get_errhandler(self) -> Errhandler:
        """Return the error handler."""
        return get_errhandler(self)

    def Set_errhandler(self, errhandler: Errhandler) -> None:
        """Replace the error handler."""
        set_errhandler(self, errhandler)

    def Call_errhandler(self, errorcode: int) -> None:
        """Run the error handler for a code."""
        call_errhandler(self, errorcode)

    def _on_error(self, problem: MPIError) -> None:
        handled(self, problem)


class HasAttributes(Handle):
    """An object that a rank can name, and cache values on."""

    __slots__ = ()

    def Set_name(self, name: str) -> None:
        """Name it, for this rank."""
        attributes.set_name(self, name)

    def Get_attr(self, keyval: int) -> Any:
        """Return the value cached under a key, or None."""
        return attributes.get_attr(self, keyval)

    def Set_attr(self, keyval: int, attrval: Any) -> None:
        """Cache a value under a key."""
        attributes.set_attr(self, keyval, attrval)

    def Delete_attr(self, keyval: int) -> None:
        """Remove the value cached under a key."""
        attributes.delete_attr(self, keyval)

    @classmethod
    def Create_keyval(
        cls, copy_fn: Any = None, delete_fn: Any = None, nopython: bool = False
    ) -> int:
        """Make a key for caching values on objects of this kind."""
        return attributes.create_keyval(cls._kind, copy_fn, delete_fn, nopython)

    @classmethod
    def Free_keyval(cls, keyval: int) -> int:
        """Give up a key, and return KEYVAL_INVALID."""
        return attributes.free_keyval(cls._kind, keyval)

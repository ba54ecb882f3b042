"""`MPI.Exception`, error classes and their strings."""

from __future__ import annotations

from typing import Any

from dryrank.mpi import constants as c

__all__ = [
    "Add_error_class",
    "Add_error_code",
    "Add_error_string",
    "Get_error_class",
    "Get_error_string",
    "Remove_error_class",
    "Remove_error_code",
    "Remove_error_string",
]

_STRINGS = {
    c.SUCCESS: "No MPI error",
    c.ERR_BUFFER: "Invalid buffer pointer",
    c.ERR_COUNT: "Invalid count",
    c.ERR_TYPE: "Invalid datatype",
    c.ERR_TAG: "Invalid tag",
    c.ERR_COMM: "Invalid communicator",
    c.ERR_RANK: "Invalid rank",
    c.ERR_ROOT: "Invalid root",
    c.ERR_GROUP: "Invalid group",
    c.ERR_OP: "Invalid operator",
    c.ERR_TOPOLOGY: "Invalid topology",
    c.ERR_DIMS: "Invalid dimensions",
    c.ERR_ARG: "Invalid argument",
    c.ERR_UNKNOWN: "Unknown error",
    c.ERR_TRUNCATE: "Message truncated",
    c.ERR_OTHER: "Other MPI error",
    c.ERR_INTERN: "Internal error",
    c.ERR_IN_STATUS: "Error code is in a status",
    c.ERR_PENDING: "Request is pending",
    c.ERR_REQUEST: "Invalid request",
    c.ERR_ACCESS: "Access to file denied",
    c.ERR_AMODE: "Invalid access mode",
    c.ERR_BAD_FILE: "Invalid file name",
    c.ERR_CONVERSION: "Data conversion failed",
    c.ERR_DUP_DATAREP: "Data representation is already registered",
    c.ERR_FILE_EXISTS: "File exists",
    c.ERR_FILE_IN_USE: "File is in use",
    c.ERR_FILE: "Invalid file handle",
    c.ERR_INFO: "Invalid info object",
    c.ERR_INFO_KEY: "Invalid info key",
    c.ERR_INFO_VALUE: "Invalid info value",
    c.ERR_INFO_NOKEY: "No such info key",
    c.ERR_IO: "I/O error",
    c.ERR_NAME: "No such service name",
    c.ERR_NO_MEM: "Out of memory",
    c.ERR_NOT_SAME: "Ranks passed different arguments",
    c.ERR_NO_SPACE: "No space left",
    c.ERR_NO_SUCH_FILE: "File does not exist",
    c.ERR_PORT: "Invalid port",
    c.ERR_QUOTA: "Quota exceeded",
    c.ERR_READ_ONLY: "File is read-only",
    c.ERR_SERVICE: "Invalid service name",
    c.ERR_SPAWN: "Spawn failed",
    c.ERR_UNSUPPORTED_DATAREP: "Unsupported data representation",
    c.ERR_UNSUPPORTED_OPERATION: "Unsupported operation",
    c.ERR_WIN: "Invalid window",
    c.ERR_BASE: "Invalid base address",
    c.ERR_LOCKTYPE: "Invalid lock type",
    c.ERR_KEYVAL: "Invalid attribute key",
    c.ERR_RMA_CONFLICT: "Conflicting accesses to a window",
    c.ERR_RMA_SYNC: "Wrong synchronization of RMA calls",
    c.ERR_SIZE: "Invalid size",
    c.ERR_DISP: "Invalid displacement",
    c.ERR_ASSERT: "Invalid assertion",
    c.ERR_RMA_RANGE: "Access outside the window",
    c.ERR_RMA_ATTACH: "Memory cannot be attached",
    c.ERR_RMA_SHARED: "Memory cannot be shared",
    c.ERR_RMA_FLAVOR: "Wrong kind of window",
    c.ERR_SESSION: "Invalid session",
    c.ERR_PROC_ABORTED: "A process has aborted",
    c.ERR_VALUE_TOO_LARGE: "Value is too large",
    c.ERR_ERRHANDLER: "Invalid error handler",
    c.ERR_LASTCODE: "Last error code",
}


class MPIError(RuntimeError):
    """An error reported by MPI."""

    # What went wrong, in the program's terms, and the kind of finding that it amounts to.
    detail = ""
    kind = "exception"
    is_handled = False  # an error handler has seen it

    def __init__(self, ierr: int = c.SUCCESS, /) -> None:
        super().__init__(c.ERR_UNKNOWN if ierr < 0 else ierr)
        # A program's own codes mean something only in its rank, and the error outlives that.
        self._class, self._string = _describe(int(self))

    def __int__(self) -> int:
        return int(self.args[0])

    def __bool__(self) -> bool:
        return int(self) != c.SUCCESS

    def __hash__(self) -> int:
        return hash(int(self))

    def __eq__(self, other: object, /) -> bool:
        return int(self) == other

    def __ne__(self, other: object, /) -> bool:
        return int(self) != other

    def __lt__(self, other: int, /) -> bool:
        return int(self) < other

    def __le__(self, other: int, /) -> bool:
        return int(self) <= other

    def __gt__(self, other: int, /) -> bool:
        return int(self) > other

    def __ge__(self, other: int, /) -> bool:
        return int(self) >= other

    def __repr__(self) -> str:
        return f"MPI.Exception({int(self)})"

    def __str__(self) -> str:
        return self.Get_error_string()

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self.args, vars(self))

    def Get_error_code(self) -> int:
        """Return the code."""
        return int(self)

    def Get_error_class(self) -> int:
        """Return the class that the code belongs to."""
        return self._class

    def Get_error_string(self) -> str:
        """Return a description."""
        return f"{self._string}: {self.detail}" if self.detail else self._string

    error_code = property(Get_error_code)
    error_class = property(Get_error_class)
    error_string = property(Get_error_string)


# Tracebacks should name it as programs do.
MPIError.__name__ = MPIError.__qualname__ = "Exception"
MPIError.__module__ = "mpi4py.MPI"


def _restore(cls: type[MPIError], args: tuple[int], state: dict[str, Any]) -> MPIError:
    restored = cls.__new__(cls, *args)
    vars(restored).update(state)
    return restored


def error(error_class: int, detail: str, kind: str = "invalid-argument") -> MPIError:
    """Make the exception for a misuse; `kind` is the finding that the checker makes of it."""
    made = MPIError(error_class)
    made.detail, made.kind = detail, kind
    return made


class _AddedCodes:
    """The classes and codes that one process has added."""

    def __init__(self) -> None:
        self.classes: dict[int, int] = {}  # by code; a class is its own
        self.strings: dict[int, str] = {}
        self.last_code = self.last_class = c.ERR_LASTCODE

    def add(self, error_class: int | None) -> int:
        self.last_code += 1
        self.classes[self.last_code] = self.last_code if error_class is None else error_class
        return self.last_code

    def require(self, code: int) -> None:
        if code not in self.classes:
            raise error(c.ERR_ARG, f"{code} is not an error code or class that this rank added")

    def remove(self, code: int, *, is_class: bool) -> None:
        self.require(code)
        if (self.classes[code] == code) != is_class:
            raise error(c.ERR_ARG, f"{code} is not an error {'class' if is_class else 'code'}")
        if code in self.strings:
            raise error(c.ERR_OTHER, f"remove the string of {code} first")
        if is_class and list(self.classes.values()).count(code) > 1:
            raise error(c.ERR_OTHER, f"remove the codes of class {code} first")
        del self.classes[code]


def _added() -> _AddedCodes:
    from dryrank.mpi.state import current  # which raises this module's errors

    return current().own(_AddedCodes)


def _describe(code: int) -> tuple[int, str]:
    if code in _STRINGS:
        return code, _STRINGS[code]
    if code > c.ERR_LASTCODE and code in (added := _added()).classes:
        return added.classes[code], added.strings.get(code, "")
    return c.ERR_UNKNOWN, f"Unknown error code {code}"


def last_used_code() -> int:
    """The value of the LASTUSEDCODE attribute."""
    return _added().last_class


def Get_error_class(errorcode: int) -> int:
    """Return the class that an error code belongs to."""
    return _describe(errorcode)[0]


def Get_error_string(errorcode: int) -> str:
    """Describe an error code."""
    return _describe(errorcode)[1]


def Add_error_class() -> int:
    """Make a new error class."""
    added = _added()
    added.last_class = added.add(None)
    return added.last_class


def Remove_error_class(errorclass: int) -> None:
    """Drop an added class that has no codes and no string."""
    _added().remove(errorclass, is_class=True)


def Add_error_code(errorclass: int) -> int:
    """Make a new code in an error class."""
    if errorclass not in _STRINGS:
        _added().require(errorclass)
    return _added().add(errorclass)


def Remove_error_code(errorcode: int) -> None:
    """Drop an added code that has no string."""
    _added().remove(errorcode, is_class=False)


def Add_error_string(errorcode: int, string: str) -> None:
    """Give an added code or class its description."""
    _added().require(errorcode)
    _added().strings[errorcode] = string[: c.MAX_ERROR_STRING - 1]


def Remove_error_string(errorcode: int) -> None:
    """Drop the description of an added code or class."""
    if _added().strings.pop(errorcode, None) is None:
        raise error(c.ERR_ARG, f"this rank added no string for error code {errorcode}")

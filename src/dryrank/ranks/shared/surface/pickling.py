"""`MPI.Pickle`. Every rank has its own, and the time spent in it is the rank's compute."""

import os
import pickle
from collections.abc import Callable, Iterable
from typing import Any

from dryrank.mpi.calls import as_compute
from dryrank.mpi.state import current, running
from dryrank.ranks.shared.surface.buffers.public import buffer

OUT_OF_BAND_BYTES = 256 * 1024


class Pickle:
    """How objects become bytes and come back."""

    __slots__ = ("__weakref__", "_dumps", "_loads", "_protocol", "_threshold")

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        self = super().__new__(cls)
        Pickle.__init__(self)  # a subclass need not call it
        return self

    def __init__(
        self,
        dumps: Callable[..., bytes] | None = None,
        loads: Callable[..., Any] | None = None,
        protocol: int | None = None,
        threshold: int | None = None,
    ) -> None:
        self._dumps: Any = pickle.dumps if dumps is None else dumps
        self._loads: Any = pickle.loads if loads is None else loads
        self.PROTOCOL = protocol
        self.THRESHOLD = threshold

    @property
    def PROTOCOL(self) -> int | None:
        """The protocol that is passed to `dumps`, if any."""
        return self._protocol

    @PROTOCOL.setter
    def PROTOCOL(self, protocol: int | None) -> None:
        if protocol is None and self._dumps is pickle.dumps:
            protocol = int(os.environ.get("MPI4PY_PICKLE_PROTOCOL", pickle.HIGHEST_PROTOCOL))
        self._protocol = protocol

    @property
    def THRESHOLD(self) -> int:
        """The size from which `dumps_oob` leaves a buffer out of band."""
        return self._threshold

    @THRESHOLD.setter
    def THRESHOLD(self, threshold: int | None) -> None:
        if threshold is None:
            threshold = int(os.environ.get("MPI4PY_PICKLE_THRESHOLD", OUT_OF_BAND_BYTES))
        self._threshold = threshold

    def dumps(self, obj: Any) -> bytes:
        """Turn an object into bytes."""
        protocol = self._protocol
        data: bytes = self._dumps(obj) if protocol is None else self._dumps(obj, protocol)
        return data

    def loads(self, data: Any) -> Any:
        """Turn bytes back into an object."""
        return self._loads(data)

    def dumps_oob(self, obj: Any) -> tuple[bytes, list[buffer]]:
        """Like `dumps`, but return the large buffers beside the bytes, uncopied."""
        large = []

        def stays_in_band(candidate: Any) -> bool:
            view = buffer.frombuffer(candidate, True)
            if len(view) >= self._threshold:
                large.append(view)
            return len(view) < self._threshold

        protocol = max(self._protocol or pickle.HIGHEST_PROTOCOL, 5)
        return self._dumps(obj, protocol, buffer_callback=stays_in_band), large

    def loads_oob(self, data: Any, buffers: Iterable[Any]) -> Any:
        """Undo `dumps_oob`."""
        return self._loads(data, buffers=buffers)


def dumps(obj: Any) -> bytes:
    data = as_compute(current().own(Pickle).dumps, obj)
    if not isinstance(data, bytes):
        raise TypeError(f"MPI.pickle's dumps returned {type(data).__name__}, not bytes")
    _tell_observer(obj, len(data))
    return data


def loads(data: Any) -> Any:
    """Unpickle; no bytes at all stand for None, as after a receive from PROC_NULL."""
    if not len(data):
        return None
    obj = as_compute(current().own(Pickle)._loads, data)
    _tell_observer(obj, len(data))
    return obj


def _tell_observer(obj: Any, size: int) -> None:
    task = running()
    observer = task.network.observer
    if observer is not None:
        observer.pickled(task, obj, size)

"""An inspector watches one execution for one family of faults. A panel lets several watch."""

from collections.abc import Callable, Sequence
from functools import partial

from dryrank.engine.result import Finding
from dryrank.mpi.observer import MPIObserver

HOOKS = [name for name in dir(MPIObserver) if not name.startswith("_")]


class Inspector(MPIObserver):
    def findings(self) -> list[Finding]:
        """Asked once, when the execution has stopped. The earliest fault comes first."""
        raise NotImplementedError


class Panel(MPIObserver):
    """Passes each hook on to the observers that override it."""

    def __init__(self, observers: Sequence[MPIObserver]) -> None:
        for name in HOOKS:
            unheard = getattr(MPIObserver, name)
            hooks = [getattr(o, name) for o in observers if getattr(type(o), name) is not unheard]
            if hooks:
                setattr(self, name, hooks[0] if len(hooks) == 1 else partial(_call_all, hooks))


def _call_all(hooks: Sequence[Callable[..., None]], *args: object) -> None:
    for hook in hooks:
        hook(*args)

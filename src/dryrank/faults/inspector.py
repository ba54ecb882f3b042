"""An inspector watches one execution for one family of faults. A panel lets several watch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from dryrank.engine.result import Finding, Place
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


class Ledger:
    """Keeps one finding for each kind and set of lines, with all the ranks that share it."""

    def __init__(self) -> None:
        self.entries: dict[object, tuple[Finding, set[int]]] = {}

    def add(
        self,
        kind: str,
        message: str,
        ranks: Iterable[int],
        located: Sequence[tuple[Place | None, str]],
        why: str,
        cure: str,
    ) -> None:
        """`located` has the lines, each with its remark."""
        places = [place for place, _ in located if place is not None]
        key = (kind, *places)
        if key not in self.entries:
            finding = Finding(
                kind=kind,
                severity="error",
                message=message,
                places=places,
                remarks=[remark for place, remark in located if place is not None],
                why=why,
                cure=cure,
            )
            self.entries[key] = finding, set()
        self.entries[key][1].update(ranks)

    def findings(self) -> list[Finding]:
        return [replace(finding, ranks=sorted(ranks)) for finding, ranks in self.entries.values()]

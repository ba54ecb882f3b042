"""Amdahl's and Gustafson's laws: a serial part on one rank, then a part that all share."""

from collections.abc import Callable
from math import inf
from typing import Any

from dryrank.engine.observer import Observer
from dryrank.engine.result import Result
from dryrank.models.classics.study import MOST_RANKS, Study
from dryrank.models.parameters import number, whole
from dryrank.models.workers import Team, Worker, bare_platform


def amdahl(observer: Observer | None, *, serial: Any, n: Any) -> Study:
    """One unit of work, whatever the number of ranks."""
    share = number("the serial share", serial, 1)
    study = _sweep(observer, share, lambda ranks: (1 - share) / ranks, n)
    study.figures["limit"] = 1 / share if share else inf
    return study


def gustafson(observer: Observer | None, *, serial: Any, n: Any) -> Study:
    """The parallel part grows with the ranks, so that the run takes one unit of time."""
    share = number("the serial share", serial, 1)
    return _sweep(observer, share, lambda _: 1 - share, n)


def _sweep(observer: Observer | None, serial: float, part: Callable[[int], float], n: Any) -> Study:
    """Run on 1, 2, 4 and so on up to n ranks; `part` gives each rank's parallel work."""
    most = whole("n", n, MOST_RANKS)
    runs = []
    for ranks in [*(2**power for power in range((most - 1).bit_length())), most]:
        team = Team(bare_platform("line", ranks), observer if ranks == most else None)
        result = _fork(team, serial, part(ranks))
        speedup = sum(result.computing) / result.time
        figures = {"speedup": speedup, "efficiency": speedup / ranks, "cost": ranks * result.time}
        runs.append({"ranks": ranks, "time": result.time, **figures})
    return Study(team, result, {"serial_fraction": serial, **figures, "runs": runs})


def _fork(team: Team, serial: float, parallel: float) -> Result:
    def body(worker: Worker) -> None:
        if worker.rank == 0:
            worker.work(serial, "serial")
        team.meet(worker, lambda time: time)
        worker.work(parallel, "parallel")

    return team.run(body)

"""What an observer hears of collective calls."""

from typing import TYPE_CHECKING

from dryrank.engine.task import Task

if TYPE_CHECKING:
    from dryrank.mpi.collective.meeting import Call


class CollectiveObserver:
    """Every collective call is heard, including those that make communicators and windows.

    `call.meeting` is one object for all the ranks of a call, and its `calls` are by seat.
    `call.sources` are the seats whose entry MPI promises to come before this rank's exit.
    """

    def collective_entered(self, task: Task, call: "Call") -> None:
        """The rank begins a call, which owns `call.reads()` and `call.writes()` from now on."""

    def collective_left(self, task: Task, call: "Call") -> None:
        """The rank has its result: a blocking call returns, or a request is seen to complete."""

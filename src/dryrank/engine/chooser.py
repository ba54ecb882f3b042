"""Every choice that MPI leaves open goes through one object."""

from collections.abc import Sequence

from dryrank.engine.actors import Process
from dryrank.engine.mailbox import Mailbox
from dryrank.engine.messages import Message


class Chooser:
    """Chooses as the simulated machine would. A checker overrides it to try the alternatives."""

    def mailbox(self, process: Process) -> Mailbox:
        """The process's mailbox, which decides what a wildcard matches."""
        return Mailbox()

    def is_eager(self, message: Message, fits: bool) -> bool:
        """Whether a standard send is buffered; `fits` says if it is within the eager limit."""
        return fits

    def synchronises(self, operation: str) -> bool:
        """Whether every rank stays in this collective until all have entered it."""
        return False

    def pick(self, kind: str, process: Process, options: Sequence[object]) -> int:
        """The index of one of several options, such as finished requests or ranks that want a
        lock. They come in the machine's order, earliest first."""
        return 0

    def unblock(self) -> bool:
        """Nothing more can happen: make a choice that was put off, and say if there was one."""
        return False

"""`MPI.Session`: using MPI without Init and COMM_WORLD."""

from typing import Self

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.attributes import forget
from dryrank.mpi.calls import call
from dryrank.mpi.context import alone
from dryrank.mpi.errhandler import (
    Errhandler,
    set_errhandler,
)
from dryrank.mpi.errors import error
from dryrank.mpi.facets import HasErrhandler
from dryrank.mpi.group import Group
from dryrank.mpi.handle import define, wrap
from dryrank.mpi.info import INFO_NULL, Info, hints
from dryrank.mpi.members import Members
from dryrank.mpi.p2p.attached import Attaching, Attachment, SessionAttachments
from dryrank.mpi.state import current

__all__ = ["Session"]

PROCESS_SETS = ("mpi://WORLD", "mpi://SELF")


class OpenSession:
    def __init__(self, given: dict[str, str]) -> None:
        self.hints = {"thread_level": "MPI_THREAD_MULTIPLE", **given}
        self.attachment = Attachment()


class Session(HasErrhandler, Attaching):
    """One use of MPI by a process, apart from any other."""

    __slots__ = ()
    _kind = "Session"

    @classmethod
    def Init(cls, info: Info = INFO_NULL, errhandler: Errhandler | None = None) -> Self:
        """Open a session."""
        session, rank = wrap(cls, OpenSession(hints(info))), current()
        rank.sessions += 1
        rank.own(SessionAttachments).append(session._attachment())
        # mpi4py overrides the argument with the policy of `mpi4py.rc`, if that names one.
        if errhandler is not None and rank.options.errors == "default":
            set_errhandler(session, errhandler)
        return session

    @call
    def Finalize(self) -> None:
        """Close the session."""
        rank = current()
        rank.own(SessionAttachments).remove(self._attachment())
        rank.sessions -= 1
        forget(self)
        self._release()

    def Get_info(self) -> Info:
        """Return the session's hints."""
        return Info.Create(self._live().hints)

    def Get_num_psets(self, info: Info = INFO_NULL) -> int:
        """Return the number of named sets of processes."""
        self._live()
        return len(PROCESS_SETS)

    @call
    def Get_nth_pset(self, n: int, info: Info = INFO_NULL) -> str:
        """Return the name of a set of processes."""
        if not 0 <= n < Session.Get_num_psets(self):
            raise error(c.ERR_ARG, f"there is no process set {n} of {len(PROCESS_SETS)}")
        return PROCESS_SETS[n]

    @call
    def Get_pset_info(self, pset_name: str) -> Info:
        """Return the size of a set of processes, under the key mpi_size."""
        return Info.Create({"mpi_size": str(self._pset(pset_name).size)})

    @call
    def Create_group(self, pset_name: str) -> Group:
        """Return a set of processes as a group."""
        return wrap(Group, self._pset(pset_name))

    def _pset(self, pset_name: str) -> Members:
        self._live()
        name = text(pset_name).lower()
        if name not in map(str.lower, PROCESS_SETS):
            raise error(c.ERR_ARG, f"{pset_name!r} is not one of {', '.join(PROCESS_SETS)}")
        group: Members = (current().job.world if name.endswith("world") else alone().context).group
        return group

    def _attachment(self) -> Attachment:
        attachment: Attachment = self._live().attachment
        return attachment

    def _dispose(self) -> None:
        self.Finalize()


define(Session, "SESSION_NULL", None)

"""The methods of `Win` that synchronise."""

from operator import index
from typing import Literal

from dryrank.mpi import constants as c
from dryrank.mpi.calls import call
from dryrank.mpi.errors import error
from dryrank.mpi.group import Group
from dryrank.mpi.handle import expect
from dryrank.mpi.onesided.base import WinBase
from dryrank.mpi.onesided.locks import EVERY_RANK

POST_MODES = c.MODE_NOCHECK | c.MODE_NOSTORE | c.MODE_NOPUT
FENCE_MODES = c.MODE_NOSTORE | c.MODE_NOPUT | c.MODE_NOPRECEDE | c.MODE_NOSUCCEED


class Epochs(WinBase):
    @call
    def Fence(self, assertion: int = 0) -> None:
        """Complete all the ranks' accesses, and let new ones begin."""
        self._port().fence(_modes(assertion, FENCE_MODES))

    @call
    def Post(self, group: Group, assertion: int = 0) -> None:
        """Let a group access this rank's window."""
        self._port().post(self._ranks_of(group), _modes(assertion, POST_MODES))

    @call
    def Start(self, group: Group, assertion: int = 0) -> None:
        """Wait until a group lets this rank access its windows."""
        self._port().start(self._ranks_of(group), _modes(assertion, c.MODE_NOCHECK))

    @call
    def Complete(self) -> None:
        """End the accesses that `Start` began."""
        self._port().complete()

    @call
    def Wait(self) -> Literal[True]:
        """Wait until the group given to `Post` has completed its accesses."""
        self._port().wait()
        return True

    @call
    def Test(self) -> bool:
        """Like `Wait`, but return False rather than wait."""
        return self._port().test()

    @call
    def Lock(self, rank: int, lock_type: int = c.LOCK_EXCLUSIVE, assertion: int = 0) -> None:
        """Wait for the lock on a rank's window."""
        if lock_type not in (c.LOCK_EXCLUSIVE, c.LOCK_SHARED):
            raise error(c.ERR_ARG, f"lock_type is LOCK_EXCLUSIVE or LOCK_SHARED, not {lock_type}")
        if self._is_somebody(rank):
            exclusive = lock_type == c.LOCK_EXCLUSIVE
            self._port().lock(index(rank), exclusive, _modes(assertion, c.MODE_NOCHECK))

    @call
    def Unlock(self, rank: int) -> None:
        """Complete the accesses to a rank, and give up its lock."""
        if self._is_somebody(rank):
            self._port().unlock(index(rank))

    @call
    def Lock_all(self, assertion: int = 0) -> None:
        """Wait for a shared lock on every rank's window."""
        self._port().lock(EVERY_RANK, False, _modes(assertion, c.MODE_NOCHECK))

    @call
    def Unlock_all(self) -> None:
        """Complete all accesses, and give up the locks of `Lock_all`."""
        self._port().unlock(EVERY_RANK)

    @call
    def Flush(self, rank: int) -> None:
        """Complete the accesses to a rank, at both ends."""
        if self._is_somebody(rank):
            self._port().flush(index(rank), locally=False)

    @call
    def Flush_all(self) -> None:
        """Complete all accesses, at both ends."""
        self._port().flush(EVERY_RANK, locally=False)

    @call
    def Flush_local(self, rank: int) -> None:
        """Complete the accesses to a rank, at this end only."""
        if self._is_somebody(rank):
            self._port().flush(index(rank), locally=True)

    @call
    def Flush_local_all(self) -> None:
        """Complete all accesses, at this end only."""
        self._port().flush(EVERY_RANK, locally=True)

    @call
    def Sync(self) -> None:
        """Order this rank's loads and stores with what others do to the window."""
        self._port().sync()

    def _is_somebody(self, rank: int) -> bool:
        port = self._port()
        if index(rank) == c.PROC_NULL:
            return False
        port.require_rank(index(rank))
        return True

    def _ranks_of(self, group: Group) -> list[int]:
        whole = self._port().window.context.group
        ranks = [whole.rank_of(process) for process in expect(group, Group)._live().ids]
        if c.UNDEFINED in ranks:
            raise error(c.ERR_GROUP, "the group has ranks that are not in the window")
        return ranks


def _modes(assertion: int, allowed: int) -> int:
    if index(assertion) & ~allowed:
        raise error(c.ERR_ARG, f"assertion {assertion} is not made of MODE_ flags for this call")
    return index(assertion)

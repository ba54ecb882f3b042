"""The fault-tolerance calls. No simulated rank fails, so they have little to report."""

import operator
from functools import partial, reduce
from typing import Any

from dryrank.mpi.calls import call
from dryrank.mpi.collective.agreement import agree, start_agreement
from dryrank.mpi.comm.base import CommBase
from dryrank.mpi.comm.construction import congruent, member_of
from dryrank.mpi.context import Context, Endpoint, endpoint
from dryrank.mpi.group import GROUP_EMPTY, Group
from dryrank.mpi.handle import wrap
from dryrank.mpi.requests import Request, request_for
from dryrank.mpi.state import universe


class Asides(dict[int, Context]):
    """For each communicator, where its agreements meet: they keep an order of their own."""


class Aside:
    end: Endpoint | None = None


def _aside(comm: CommBase) -> Endpoint:
    end = endpoint(comm)
    aside, contexts = end.own(Aside), universe().own(Asides)
    if end.context.id not in contexts:
        contexts[end.context.id] = congruent(end.context)
    aside.end = aside.end or member_of(contexts[end.context.id])
    return aside.end


class Resilience(CommBase):
    def Revoke(self) -> None:
        """Not supported, as in MPICH."""
        raise NotImplementedError("dryrank, like MPICH, cannot revoke a communicator")

    def Is_revoked(self) -> bool:
        """Tell whether the communicator has been revoked, which it never has."""
        endpoint(self)
        return False

    def Get_failed(self) -> Group:
        """Return the ranks that have failed: none."""
        endpoint(self)
        return wrap(Group, GROUP_EMPTY._core)

    def Ack_failed(self, num_to_ack: int | None = None) -> int:
        """Acknowledge failures, and return how many there were: none."""
        endpoint(self)
        return 0

    @call
    def Agree(self, flag: int) -> int:
        """Return the bitwise and of the ranks' flags; the other side's, if there is one."""
        end = _aside(self)
        by_side = agree(end, "Agree", operator.index(flag), partial(_and, end.context))
        return by_side[end.context.first]

    @call
    def Iagree(self, flag: Any) -> Request:
        """Begin an `Agree` on a buffer of one C int, which then gets the result."""
        end, word = _aside(self), memoryview(flag)
        if word.readonly or word.nbytes != 4 or word.format.lstrip("@") != "i":
            raise ValueError("the flag must be a writable buffer of one C int")
        word = word.cast("B").cast("i")
        operation, outcome = start_agreement(end, "Iagree", word[0], partial(_and, end.context))
        return request_for(operation, lambda _: word.__setitem__(0, outcome()[end.context.first]))


def _and(context: Context, flags: list[int]) -> dict[bool, int]:
    """The result for the side that is first, and for the side that is not."""
    if context.remote is None:
        return {True: reduce(operator.and_, flags)}
    border = context.size if context.first else context.peers.size
    return {
        True: reduce(operator.and_, flags[border:]),
        False: reduce(operator.and_, flags[:border]),
    }

"""`MPI.Group`: ordered sets of processes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Self

from dryrank.mpi import constants as c
from dryrank.mpi.arguments import integers, text
from dryrank.mpi.errhandler import handled_by_self
from dryrank.mpi.errors import error
from dryrank.mpi.handle import Handle, define, expect, wrap
from dryrank.mpi.members import Members, members
from dryrank.mpi.state import current

__all__ = ["Group"]

# Every rank of a program tends to derive the same group. The first does the work for all.
_once_for_all_ranks = lru_cache(maxsize=32)


@handled_by_self
class Group(Handle):
    """An ordered set of processes."""

    _kind = "Group"

    def Get_size(self) -> int:
        """Return the number of members."""
        return _members(self).size

    def Get_rank(self) -> int:
        """Return the caller's rank, or UNDEFINED if it is not a member."""
        return _members(self).rank_of(current().number)

    size = property(Get_size)
    rank = property(Get_rank)

    def Translate_ranks(
        self, ranks: Sequence[int] | None = None, group: Group | None = None
    ) -> list[int]:
        """Return the ranks that members have in another group, by default the world's."""
        source = _members(self)
        target = current().world.context.group if group is None else _members(group)
        chosen = range(source.size) if ranks is None else integers(ranks)
        _check_ranks(source, [rank for rank in chosen if rank != c.PROC_NULL])
        return [r if r == c.PROC_NULL else target.rank_of(source.process(r)) for r in chosen]

    def Compare(self, group: Group) -> int:
        """Return IDENT, SIMILAR if only the order differs, or UNEQUAL."""
        return compare(_members(self), _members(group))

    def Dup(self) -> Self:
        """Return another handle to the same members."""
        return wrap(type(self), _members(self))

    @classmethod
    def Union(cls, group1: Group, group2: Group) -> Self:
        """Return the members of the first group, then the others of the second."""
        return wrap(cls, _union(_members(group1), _members(group2)))

    @classmethod
    def Intersection(cls, group1: Group, group2: Group) -> Self:
        """Return the members of the first group that are in the second."""
        return wrap(cls, _filter(_members(group1), _members(group2), inside=True))

    Intersect = Intersection

    @classmethod
    def Difference(cls, group1: Group, group2: Group) -> Self:
        """Return the members of the first group that are not in the second."""
        return wrap(cls, _filter(_members(group1), _members(group2), inside=False))

    def Incl(self, ranks: Sequence[int]) -> Self:
        """Return the members that have these ranks, in this order."""
        return wrap(type(self), _include(_members(self), _rank_list(ranks)))

    def Excl(self, ranks: Sequence[int]) -> Self:
        """Return the members that do not have these ranks."""
        return wrap(type(self), _exclude(_members(self), _rank_list(ranks)))

    def Range_incl(self, ranks: Sequence[tuple[int, int, int]]) -> Self:
        """Return the members in ranges given as (first, last, stride)."""
        return wrap(type(self), _include(_members(self), *_ranges(_members(self), ranks)))

    def Range_excl(self, ranks: Sequence[tuple[int, int, int]]) -> Self:
        """Return the members outside ranges given as (first, last, stride)."""
        return wrap(type(self), _exclude(_members(self), *_ranges(_members(self), ranks)))

    @classmethod
    def Create_from_session_pset(cls, session: Any, pset_name: str) -> Self:
        """Return the members of one of a session's process sets."""
        if expect(session, Handle)._kind != "Session":
            raise TypeError(f"expected Session, got {type(session).__name__}")
        return wrap(cls, session._pset(text(pset_name)))

    def Free(self) -> None:
        """Make this handle null."""
        self._live()
        self._release()


GROUP_NULL = define(Group, "GROUP_NULL", None)
GROUP_EMPTY = define(Group, "GROUP_EMPTY", members(()), 0x48000000)


def _members(group: Group) -> Members:
    found: Members = expect(group, Group)._live()
    return found


def _rank_list(ranks: Sequence[int]) -> Sequence[int]:
    return ranks if isinstance(ranks, range) else tuple(integers(ranks))


def _check_ranks(group: Members, ranks: Sequence[int]) -> None:
    for rank in (min(ranks), max(ranks)) if ranks else ():
        if not 0 <= rank < group.size:
            raise error(c.ERR_RANK, f"there is no rank {rank} in a group of {group.size}")


def _ranges(group: Members, triples: Sequence[tuple[int, int, int]]) -> list[range]:
    ranges = []
    for triple in triples:
        first, last, stride = integers(triple, 3)
        ranks = range(first, last + (1 if stride > 0 else -1), stride) if stride else range(0)
        if not (ranks and 0 <= first < group.size and 0 <= ranks[-1] < group.size):
            detail = f"{(first, last, stride)} is not a range of ranks in a group of {group.size}"
            raise error(c.ERR_ARG, detail)
        ranges.append(ranks)
    return ranges


@_once_for_all_ranks
def compare(first: Members, second: Members) -> int:
    """IDENT, SIMILAR or UNEQUAL."""
    if first is second:
        return c.IDENT
    alike = first.size == second.size and set(first.ids) == set(second.ids)
    return c.SIMILAR if alike else c.UNEQUAL


@_once_for_all_ranks
def _include(group: Members, *lists: Sequence[int]) -> Members:
    ranks = list(chain(*lists))
    _check_ranks(group, ranks)
    if len(set(ranks)) < len(ranks):
        raise error(c.ERR_RANK, "a rank is listed twice for a new group")
    return members(map(group.ids.__getitem__, ranks))


@_once_for_all_ranks
def _exclude(group: Members, *lists: Sequence[int]) -> Members:
    return _filter(group, _include(group, *lists), inside=False)


@_once_for_all_ranks
def _filter(group: Members, other: Members, *, inside: bool) -> Members:
    return members(p for p in group.ids if (other.rank_of(p) != c.UNDEFINED) == inside)


@_once_for_all_ranks
def _union(first: Members, second: Members) -> Members:
    return members(chain(first.ids, _filter(second, first, inside=False).ids))

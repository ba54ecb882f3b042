"""Making communicators from others. Each is collective, and takes the time of its messages."""

import pickle
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any

from dryrank.engine.actors import Operation
from dryrank.mpi import constants as c
from dryrank.mpi.collective.agreement import agree, start_agreement
from dryrank.mpi.context import Context, Endpoint, endpoint, join, new_context, new_intercontext
from dryrank.mpi.errors import MPIError, error
from dryrank.mpi.handle import Handle, expect
from dryrank.mpi.members import Members, members
from dryrank.mpi.p2p.transfer import exchange_bytes
from dryrank.mpi.state import current, running, universe

COLOR_AND_KEY = 8  # bytes that each rank contributes to a split
NODE_RESOURCES = ("mpi_shared_memory", "node", "machine", "hwloc://machine")


class Unclaimed(dict[Hashable, Any]):
    """New contexts that some members hold and others have yet to ask for."""


def synchronize(end: Endpoint, name: str) -> None:
    """Spend the all-reduce by which an MPI library agrees on a fresh context number."""
    agree(end, name, None, len)


def share(end: Endpoint, name: str, root: int, produce: Callable[[], Any]) -> Any:
    """Give every rank what the root produces, or raise in every rank what it raises."""
    if not 0 <= root < end.context.size:
        raise error(c.ERR_ROOT, f"root {root} is not among the {end.context.size} ranks")
    outcome = None
    if end.rank == root:
        try:
            outcome = produce()
        except MPIError as problem:
            outcome = problem
    outcome = agree(end, name, outcome, lambda outcomes: outcomes[root], terms={"root": root})
    if isinstance(outcome, MPIError):
        raise copy(outcome)
    return outcome


def start_duplicate(end: Endpoint, name: str) -> tuple[Endpoint, Operation, Callable[[], Any]]:
    """Return the new end at once, with the agreement that makes it ready."""
    context = end.context
    unclaimed = universe().own(Unclaimed)
    key = (context.id, end.sequence)
    if key not in unclaimed:
        unclaimed[key] = congruent(context)
    twin = _twin(end, unclaimed[key])
    operation, conclude = start_agreement(end, name, None, lambda _: unclaimed.pop(key))
    return twin, operation, conclude


def duplicate(end: Endpoint, name: str = "Dup") -> Endpoint:
    return _twin(end, agree(end, name, None, lambda _: congruent(end.context)))


def _twin(end: Endpoint, context: Context) -> Endpoint:
    twin = member_of(context)
    twin.topology = end.topology
    return twin


def congruent(context: Context) -> Context:
    if context.remote is None:
        return new_context(context.group)
    return new_intercontext(*_sides(context))


def _sides(context: Context) -> tuple[Members, Members]:
    return (context.group, context.peers) if context.first else (context.peers, context.group)


def member_of(context: Context) -> Endpoint:
    end = join(context)
    assert end is not None
    return end


def split(end: Endpoint, color: Hashable, key: int, name: str = "Split") -> Endpoint | None:
    """Return this rank's end of the communicator of its color; None for UNDEFINED."""

    def decide(choices: list[tuple[Hashable, int]]) -> dict[Hashable, Context]:
        first, second = _sides(end.context)
        near = _groups_by_color(first, choices[: first.size])
        if end.context.remote is None:
            return {color: new_context(group) for color, group in near.items()}
        far = _groups_by_color(second, choices[first.size :])
        return {color: new_intercontext(near[color], far[color]) for color in near if color in far}

    contexts = agree(end, name, (color, key), decide, COLOR_AND_KEY)
    synchronize(end, name)
    return join(contexts.get(color))


def _groups_by_color(
    group: Members, choices: list[tuple[Hashable, int]]
) -> dict[Hashable, Members]:
    chosen: dict[Hashable, list[int]] = {}
    for rank in sorted(range(group.size), key=lambda rank: choices[rank][1]):
        chosen.setdefault(choices[rank][0], []).append(group.process(rank))
    chosen.pop(c.UNDEFINED, None)
    return {color: members(processes) for color, processes in chosen.items()}


def split_by_type(end: Endpoint, kind: int, key: int, resource: str) -> Endpoint | None:
    """Split by node, which is the one level of hardware that ranks share."""
    guided = kind in (c.COMM_TYPE_HW_GUIDED, c.COMM_TYPE_RESOURCE_GUIDED)
    if not guided and kind not in (c.UNDEFINED, c.COMM_TYPE_SHARED, c.COMM_TYPE_HW_UNGUIDED):
        raise error(c.ERR_ARG, f"{kind} is not a split type, such as COMM_TYPE_SHARED")
    stays_out = kind == c.UNDEFINED or (guided and resource.lower() not in NODE_RESOURCES)
    part = split(end, c.UNDEFINED if stays_out else current().node, key, "Split_type")
    if kind == c.COMM_TYPE_HW_UNGUIDED and part and part.context.size == end.context.size:
        return None
    return part


def create(end: Endpoint, group: Members) -> Endpoint | None:
    """Make a communicator of each group that is passed; ranks may pass disjoint ones."""
    parent = end.context

    def decide(groups: list[Members]) -> dict[Members, Context | None]:
        if parent.remote is None:
            return {g: new_context(g) for g in dict.fromkeys(groups) if _within(g, parent.group)}
        chosen = groups[0], groups[-1]
        if not all(map(_within, chosen, _sides(parent))):
            return {}
        return dict.fromkeys(
            chosen, new_intercontext(*chosen) if all(g.size for g in chosen) else None
        )

    contexts = agree(end, "Create", group, decide)
    if group not in contexts:
        raise error(c.ERR_GROUP, "the group has ranks that are not in the communicator")
    return join(contexts[group])


def _within(part: Members, whole: Members) -> bool:
    return all(whole.rank_of(process) != c.UNDEFINED for process in part.ids)


def assemble(
    name: str, label: Hashable, group: Members, remote: Members | None = None
) -> Endpoint | None:
    """Make a communicator by a call that only its own members make, all with one label."""
    if group.rank_of(current().number) == c.UNDEFINED:
        return None
    unclaimed = universe().own(Unclaimed)
    key = (name, label, frozenset((group, remote)))
    if key not in unclaimed:
        if remote is None:
            unclaimed[key] = new_context(group)
        elif set(group.ids).isdisjoint(remote.ids):
            unclaimed[key] = new_intercontext(*sorted((group, remote), key=lambda g: g.process(0)))
        else:
            raise error(c.ERR_COMM, "the two groups of an intercommunicator must not overlap")
    end = member_of(unclaimed[key])
    agree(end, name, None, lambda _: unclaimed.pop(key))
    return end


def bridge(
    end: Endpoint, leader: int, peer: Handle, remote_leader: int, tag: int
) -> Endpoint | None:
    """Join two groups whose leaders can reach each other through a peer communicator."""
    group = end.context.group

    def learn_remote_group() -> Members:
        mine = pickle.dumps(group.ids)
        return members(
            pickle.loads(
                exchange_bytes(running(), endpoint(expect(peer, Handle)), mine, remote_leader, tag)
            )
        )

    remote = share(end, "Create_intercomm", leader, learn_remote_group)
    return assemble("Create_intercomm", tag, group, remote)


def merge(end: Endpoint, high: bool) -> Endpoint:
    def decide(highs: list[bool]) -> Context:
        low, upper = _sides(end.context)
        if highs[0] and not highs[-1]:
            low, upper = upper, low
        return new_context(members((*low.ids, *upper.ids)))

    return member_of(agree(end, "Merge", high, decide))

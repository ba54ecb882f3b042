"""Ports and service names, by which the jobs of one run find each other."""

import socket
from collections import defaultdict, deque
from collections.abc import Hashable

from dryrank.engine.actors import Operation
from dryrank.mpi import constants as c
from dryrank.mpi.arguments import text
from dryrank.mpi.calls import call
from dryrank.mpi.comm.construction import assemble, share
from dryrank.mpi.context import Endpoint, alone
from dryrank.mpi.errors import error
from dryrank.mpi.info import INFO_NULL, Info
from dryrank.mpi.members import Members
from dryrank.mpi.state import running, universe

__all__ = ["Close_port", "Lookup_name", "Open_port", "Publish_name", "Unpublish_name"]


class Offer(Operation):
    """A group's wait for a counterpart."""

    group: Members
    counterpart: Members
    wanted: str

    def describe(self) -> str:
        return f"for {self.wanted}"


class Directory:
    def __init__(self) -> None:
        self.ports_opened = 0
        self.ports: set[str] = set()
        self.services: dict[str, str] = {}
        self.offers: defaultdict[Hashable, deque[Offer]] = defaultdict(deque)


def _directory() -> Directory:
    """The run's directory, as it stands at this rank's time."""
    running().sync()
    return universe().own(Directory)


@call
def Open_port(info: Info = INFO_NULL) -> str:
    """Return a name that other ranks of this run can connect to."""
    directory = _directory()
    directory.ports_opened += 1
    name = f"dryrank-port-{directory.ports_opened}"
    directory.ports.add(name)
    return name


@call
def Close_port(port_name: str) -> None:
    """Stop accepting connections on a port."""
    _directory().ports.remove(_open_port(port_name))


@call
def Publish_name(service_name: str, port_name: str, info: Info = INFO_NULL) -> None:
    """Let others find a port by the name of a service."""
    services, service = _directory().services, text(service_name)
    if service in services:
        raise error(c.ERR_NAME, f"the service {service!r} has been published before")
    services[service] = text(port_name)


@call
def Unpublish_name(service_name: str, port_name: str, info: Info = INFO_NULL) -> None:
    """Withdraw the name of a service."""
    if _directory().services.pop(text(service_name), None) is None:
        raise error(c.ERR_SERVICE, f"the service {service_name!r} is not published")


@call
def Lookup_name(service_name: str, info: Info = INFO_NULL) -> str:
    """Return the port of a published service."""
    port = _directory().services.get(text(service_name))
    if port is None:
        raise error(c.ERR_NAME, f"no rank of this run has published the service {service_name!r}")
    return port


def link(end: Endpoint, name: str, port_name: str, root: int) -> Endpoint | None:
    """Do an Accept or a Connect, as `name` says."""
    group = end.context.group

    def find_counterpart() -> Members:
        port, other = _open_port(port_name), "Connect" if name == "Accept" else "Accept"
        return _pair(group, (port, name), (port, other), f"a group to call {other} on its port")

    return assemble("Accept and Connect", None, group, share(end, name, root, find_counterpart))


def join_by_socket(fd: int) -> Endpoint | None:
    """Nothing is written to the socket: its two addresses are enough to pair the callers."""
    connection = socket.socket(fileno=fd)
    try:
        here, there = connection.getsockname(), connection.getpeername()
    finally:
        connection.detach()
    group = alone().context.group
    other = _pair(group, (here, there), (there, here), "the socket's other end to call Join")
    return assemble("Join", None, group, other)


def _open_port(port_name: str) -> str:
    port = text(port_name)
    if port not in _directory().ports:
        raise error(c.ERR_PORT, f"no rank of this run has the port {port!r} open")
    return port


def _pair(group: Members, mine: Hashable, theirs: Hashable, wanted: str) -> Members:
    """Take the oldest offer made under `theirs`, or else make one under `mine` and wait."""
    task, offers = running(), _directory().offers
    if offers[theirs]:
        offer = offers[theirs].popleft()
        offer.counterpart, offer.begun = group, task.clock
        offer.complete(task.clock)
        return offer.group
    offer = Offer(task.owner)
    offer.group, offer.wanted = group, wanted
    offers[mine].append(offer)
    task.wait(offer)
    return offer.counterpart

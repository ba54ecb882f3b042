"""Write where ranks go, a line for each: its node for `run`, or its host for `mpiexec`."""

import re
from collections.abc import Sequence
from itertools import groupby

from dryrank import wording
from dryrank.errors import InputError
from dryrank.formats import hostlist
from dryrank.machine.resolve import MAX_NODES

_HOST = re.compile(r"\w[\w.-]*", re.ASCII)


def _host_names(hosts: str | Sequence[str], nodes: Sequence[int]) -> dict[int, str]:
    """Name the nodes in use, lowest first, from a list such as `n[01-16],login`."""
    names = hostlist.expand(hosts, MAX_NODES) if isinstance(hosts, str) else list(hosts)
    if names is None:
        raise InputError(f"the list of hosts is over the limit of {MAX_NODES:,}")
    names = list(dict.fromkeys(str(name).strip() for name in names))
    for name in names:
        if not _HOST.fullmatch(name):
            raise InputError(f"{name[:80]!r} is not a host's name")
    used = sorted(set(nodes))
    if len(names) < len(used):
        named = wording.count(len(names), "host is", "hosts are")
        raise InputError(f"the ranks use {len(used):,} nodes, but {named} named")
    return dict(zip(used, names, strict=False))


def placement_text(node_of: Sequence[int]) -> str:
    return "".join(f"{node}\n" for node in node_of)


def rank_map(node_of: Sequence[int]) -> str:
    """The value of MPICH's `-rankmap`, which counts the nodes in use from 0.

    >>> rank_map([7, 2, 7])
    '(vector,1,0,1)'
    """
    position = {node: at for at, node in enumerate(sorted(set(node_of)))}
    return f"(vector,{','.join(str(position[node]) for node in node_of)})"


def is_interleaved(node_of: Sequence[int]) -> bool:
    """Whether some node's ranks are not consecutive. MPICH takes each stretch for a node."""
    return sum(1 for _ in groupby(node_of)) > len(set(node_of))


def rank_file(node_of: Sequence[int], hosts: str | Sequence[str]) -> str:
    """
    >>> rank_file([0, 1, 0], "n[1-2]").split()
    ['n1', 'n2', 'n1']
    """
    name_of = _host_names(hosts, node_of)
    return "".join(f"{name_of[node]}\n" for node in node_of)

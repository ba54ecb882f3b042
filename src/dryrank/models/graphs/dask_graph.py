"""Run a Dask graph's tasks, to learn their values, their costs and the sizes of their outputs."""

from collections.abc import Hashable, Mapping
from time import thread_time
from typing import Any

from dryrank.errors import InputError
from dryrank.models.graphs.listing import ListedEdge, ListedTask, Listing
from dryrank.models.graphs.task_graph import TaskGraph

try:
    from dask.core import get_dependencies
    from dask.local import get_sync
    from dask.sizeof import sizeof
except ImportError:
    raise InputError("a dict is read as a Dask graph: install dryrank[dask]") from None


def run_tasks(graph: Mapping[Hashable, Any], compute: float) -> Listing:
    """`compute` multiplies each task's CPU time. With 0, tasks cost 1 and edges nothing."""
    graph = dict(graph)
    listing = Listing("the Dask graph", [ListedTask(key, 1.0) for key in graph])
    for key in graph:
        parents = sorted(get_dependencies(graph, key), key=str)  # a set, in no fixed order
        listing.edges += [ListedEdge(parent, key) for parent in parents]
    TaskGraph(listing)  # refuses a cycle before anything has run
    seconds = dict.fromkeys(graph, 0.0)

    def starting(key: Hashable, *_: object) -> None:
        seconds[key] = thread_time()

    def finished(key: Hashable, *_: object) -> None:
        seconds[key] = thread_time() - seconds[key]

    values = get_sync(graph, list(graph), callbacks=[(None, None, starting, finished, None)])
    listing.values = dict(zip(graph, values, strict=True))
    if compute:
        sizes = {key: sizeof(value) for key, value in listing.values.items()}
        listing.tasks = [ListedTask(key, seconds[key] * compute) for key in graph]
        listing.edges = [edge._replace(traffic=sizes[edge.source]) for edge in listing.edges]
        listing.in_seconds = listing.in_bytes = True
    return listing


def value_of(collection: Any, values: Mapping[Hashable, Any]) -> Any:
    """What `collection.compute()` would return, put together from its tasks' values."""

    def gathered(keys: Any) -> Any:
        return [gathered(key) for key in keys] if isinstance(keys, list) else values[keys]

    finalize, arguments = collection.__dask_postcompute__()
    return finalize(gathered(collection.__dask_keys__()), *arguments)

"""Read WfCommons' WfFormat: version 1.5, and the flat list of tasks that came before it."""

import json
from collections.abc import Mapping, Sequence

import msgspec

from dryrank import wording
from dryrank.errors import InputError
from dryrank.formats.files import FilePath
from dryrank.models.graphs.listing import ListedEdge, ListedTask, Listing, quoted


class _Record(msgspec.Struct, rename="camel"):
    """Fields that say nothing of time or traffic are passed over."""


class _File(_Record):
    id: str
    size_in_bytes: float


class _Task(_Record):
    id: str
    parents: list[str] = []
    children: list[str] = []
    input_files: list[str] = []
    output_files: list[str] = []


class _Specification(_Record):
    tasks: list[_Task]
    files: list[_File] = []


class _Timing(_Record):
    id: str
    runtime_in_seconds: float | None = None


class _Execution(_Record):
    tasks: list[_Timing] = []


class _FlatFile(_Record):
    name: str
    link: str
    size_in_bytes: float | None = None
    size: float = 0.0


class _FlatTask(_Record):
    name: str
    id: str | int | None = None
    parents: list[str] = []
    children: list[str] = []
    files: list[_FlatFile] = []
    runtime_in_seconds: float | None = None
    runtime: float | None = None


class _Workflow(_Record):
    specification: _Specification | None = None
    execution: _Execution | None = None
    tasks: list[_FlatTask] = []
    jobs: list[_FlatTask] = []


class _Instance(_Record):
    workflow: _Workflow


def parse_wfformat(text: str, path: FilePath) -> Listing:
    try:
        workflow = msgspec.convert(json.loads(text), _Instance, strict=False).workflow
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: malformed JSON: {error.msg}") from None
    except (msgspec.ValidationError, RecursionError, ValueError) as error:
        raise InputError(f"{path}: not a WfFormat workflow: {error}") from None
    listing = Listing(str(path))
    if workflow.specification is None:
        specification, timings = _unflattened(workflow.tasks or workflow.jobs, listing)
    else:
        specification = workflow.specification
        timings = workflow.execution.tasks if workflow.execution else []
    _list_tasks(specification.tasks, timings, listing)
    sizes = {file.id: file.size_in_bytes for file in specification.files}
    _list_edges(specification.tasks, sizes, listing)
    return listing


def _unflattened(flat: list[_FlatTask], listing: Listing) -> tuple[_Specification, list[_Timing]]:
    tasks, timings, files = [], [], []
    names = [task.name for task in flat]
    named = {other for task in flat for other in (*task.parents, *task.children)}
    # The flat format refers to tasks by name, but some writers use the ids of the later one.
    if not named <= set(names) and named <= {task.id for task in flat}:
        names = [task.name if task.id is None else str(task.id) for task in flat]
    for name, task in zip(names, flat, strict=True):
        inputs = [file.name for file in task.files if file.link == "input"]
        outputs = [file for file in task.files if file.link == "output"]
        tasks.append(_Task(name, task.parents, task.children, inputs, [f.name for f in outputs]))
        files += [_File(file.name, file.size_in_bytes or file.size) for file in outputs]
        seconds = task.runtime if task.runtime_in_seconds is None else task.runtime_in_seconds
        timings.append(_Timing(name, seconds))
    if any(file.size for task in flat for file in task.files):
        listing.notes.append("A file's size is taken to be in bytes.")
    return _Specification(tasks, files), timings


def _list_tasks(tasks: Sequence[_Task], timings: Sequence[_Timing], listing: Listing) -> None:
    known = {task.id for task in tasks}
    seconds: dict[str, float] = {}
    for timing in timings:
        if timing.id not in known:
            raise listing.refusal("", f"the execution names a missing task, {quoted(timing.id)}")
        if timing.id in seconds:
            raise listing.refusal("", f"task {quoted(timing.id)} has two run times")
        if timing.runtime_in_seconds is not None:
            seconds[timing.id] = timing.runtime_in_seconds
    listing.tasks = [ListedTask(task.id, seconds.get(task.id, 1.0)) for task in tasks]
    listing.in_seconds = bool(seconds)
    if untimed := len(known) - len(seconds):
        cost = "1 s" if seconds else "1"
        listing.notes.append(
            f"{wording.count(untimed, 'task')} without a run time: each costs {cost}."
        )


def _list_edges(tasks: Sequence[_Task], sizes: Mapping[str, float], listing: Listing) -> None:
    """An edge, which either end may state, carries what the parent writes and the child reads."""
    for name, size in sizes.items():
        if size < 0:
            raise listing.refusal("", f"file {quoted(name)} has a negative size, {size:g}")
    written = {task.id: frozenset(task.output_files) for task in tasks}
    read = {task.id: frozenset(task.input_files) for task in tasks}
    pairs = [(parent, task.id) for task in tasks for parent in task.parents]
    pairs += [(task.id, child) for task in tasks for child in task.children]
    for parent, child in dict.fromkeys(pairs):
        passed = sorted(written.get(parent, frozenset()) & read.get(child, frozenset()))
        if missing := [name for name in passed if sizes and name not in sizes]:
            raise listing.refusal(
                "", f"file {quoted(missing[0])} is missing from the list of files"
            )
        traffic = sum(sizes[name] for name in passed) if sizes else None
        listing.edges.append(ListedEdge(parent, child, traffic))
    listing.in_bytes = any(edge.traffic for edge in listing.edges)

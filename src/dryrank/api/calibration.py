"""From files of benchmark output to a machine file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dryrank.analysis.calibration.collectives import fit_collectives, usual_ranks_per_node
from dryrank.analysis.calibration.computer import fit_computer, measure_computer
from dryrank.analysis.calibration.fit import Calibration, calibrate
from dryrank.analysis.calibration.measurements import Table
from dryrank.api.machine import Machine
from dryrank.formats.benchmark_output import read_benchmark_output
from dryrank.formats.files import FilePath
from dryrank.machine.units import parse_time

# What a benchmark between two ranks cannot show, and what is written in its place.
_ASSUMED = {
    "topology": ("crossbar", "assumed: one switch, sized to fit"),
    "ranks_per_node": ("1", "assumed: set your own"),
    "in_order": ("true", "assumed: as on one connection"),
    "holds_sender": ("false", "assumed: the library copies it"),
    "eager_ssend": ("true", "assumed: as in MPICH and Open MPI"),
    "progress": ("calls", "assumed: the library has no thread of its own"),
    "library": ("mpich", "assumed: or openmpi, or cray-mpich"),
}
# Open MPI changes its algorithms with the ranks at every turn, so a few counts cannot show it.
LIBRARIES = ("mpich", "cray-mpich")
_FROM_CLUSTER = (
    *("eager_limit", "combine", "local_latency", "local_bandwidth"),
    *("memory_bandwidth", "stream_bandwidth", "file_latency", "file_bandwidth"),
)


def calibrate_files(
    paths: Sequence[FilePath],
    local_paths: Sequence[FilePath] = (),
    given: Mapping[str, str] | None = None,
    on_nodes: Sequence[tuple[int, FilePath]] = (),
) -> tuple[Machine, Calibration]:
    """The fitted machine with the `given` keys set, and how each of its keys was found.

    `on_nodes` are more files, each with the number of nodes on which its collectives ran.
    """
    placed = [
        t if t.may_share_node else replace(t, nodes=nodes)
        for nodes, path in on_nodes
        for t in _tables([path])
    ]
    inside = [replace(t, operation="", rows=[]) if t.operation else t for t in _tables(local_paths)]
    fit = calibrate([*_tables(paths), *placed], inside)
    names = [Path(path).name for path in [*paths, *(path for _, path in on_nodes), *local_paths]]
    return _machine(fit, ", ".join(names), given or {}), fit


def calibrate_computer(given: Mapping[str, str] | None = None) -> tuple[Machine, Calibration]:
    """The same for this computer. Ranks past its cores go to more such, on the default network."""
    cluster = Machine("cluster").settings.texts
    Machine("cluster", **(given or {}))  # a mistake should not cost the measurements
    fit = fit_computer(measure_computer())
    for key in ("ts", "th", "latency", "receive_overhead", "bandwidth"):
        fit.put(key, cluster[key], "assumed: as on the cluster preset")
    return _machine(fit, "dryrank calibrate --here", given or {}), fit


def _machine(fit: Calibration, source: str, given: Mapping[str, str]) -> Machine:
    if per_node := usual_ranks_per_node(fit.tables):
        fit.put("ranks_per_node", str(per_node), "as the collectives ran")
    cluster = Machine("cluster").settings.texts
    borrowed = {key: (cluster[key], "assumed: as on the cluster preset") for key in _FROM_CLUSTER}
    if any(table.operation for table in fit.tables):  # a full node's messages queue for its port
        borrowed["message_rate"] = cluster["message_rate"], "assumed: as on the cluster preset"
    for key, (text, note) in (_ASSUMED | borrowed).items():
        if key not in fit.keys:
            fit.put(key, text, note)
    if "local_overhead" not in fit.keys and parse_time(fit.keys["ts"]) > 1e-6:
        fit.put("local_overhead", cluster["ts"], "assumed: shared memory avoids the network stack")

    def fitted() -> Machine:
        keys = {"description": "Fitted by dryrank calibrate", "source": source, **fit.keys}
        return Machine(Machine("textbook", **keys), **given)

    machine = fitted()
    machine.resolve(1)  # a topology's size and a named file are checked only here
    if "ranks_per_node" in given:
        per_node = machine.settings.get("ranks_per_node")
    is_known = "library" in given or not fit.notes["library"].startswith("assumed")
    libraries = [machine.settings.get("library")] if is_known else LIBRARIES
    fit_collectives(
        fit, per_node, lambda n, each: Machine(machine, ranks_per_node=each).resolve(n), libraries
    )
    fit.notes |= dict.fromkeys(given, "given")
    return fitted()


def _tables(paths: Sequence[FilePath]) -> list[Table]:
    return [table for path in paths for table in read_benchmark_output(Path(path))]

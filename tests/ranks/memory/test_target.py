"""The memory that ranks would take of the simulated machine."""

from textwrap import dedent

import pytest
from compiled import build, in_both_isolations, needs_processes

import dryrank

MIB = 1 << 20
pytestmark = needs_processes  # and with them the compiled hooks


def run(directory, body, isolation, ranks=4, **keys):
    script = directory / "app.py"
    opening = "import dryrank, numpy as np; from mpi4py import MPI; comm = MPI.COMM_WORLD"
    script.write_text(opening + dedent(body))
    machine = dryrank.Machine("cluster", ranks_per_node=2, **keys)
    return dryrank.run(script, ranks, machine=machine, isolation=isolation, compute="off")


def shortage(result):
    [finding] = [each for each in result.findings if each.kind == "out-of-memory"]
    return list(finding.ranks), [place.line for place in finding.places]


@in_both_isolations
def test_a_node_needs_the_sum_of_its_ranks_peaks(tmp_path, isolation):
    body = """
        for _ in range(30): np.empty(200 << 20, "B")
        pieces = [np.empty(comm.rank << 20, "B") for _ in range(400)]
        kept = dryrank.folded(300 << 20, "B")
        comm.Barrier()
        """
    result = run(tmp_path, body, isolation, memory="2GiB")
    assert 1500 + 14 <= result.peak_memory.rank / MIB <= 1500 + 60
    assert 2600 + 28 <= result.peak_memory.node / MIB <= 2600 + 120
    assert shortage(result) == ([2, 3], [3])
    assert (result.outcome, result.exit_status) == ("finished", 0)


@in_both_isolations
def test_pages_that_are_never_touched_take_no_memory(tmp_path, isolation):
    body = """
        first, second = np.empty(1 << 30, "B"), np.zeros(1 << 30, "B")
        first[: 40 << 20] = second[: 20 << 20] = 1
        third = np.empty(1 << 30, "B")
        del first
        np.empty(1 << 30, "B")
        """
    result = run(tmp_path, body, isolation, 1, memory="1GiB")
    assert 60 + 14 <= result.peak_memory.rank / MIB <= 60 + 60
    assert not result.findings


@in_both_isolations
def test_a_shared_window_counts_once(tmp_path, isolation):
    body = """
        window = MPI.Win.Allocate_shared((64 << 20) * (comm.rank == 0), 1, comm=comm)
        np.frombuffer(window.Shared_query(0)[0], "B")[::4096] = 1
        window.Free()
        """
    result = run(tmp_path, body, isolation, 2, memory="80MiB")
    own, other = result.peak_memory.rank, result.peak_memory.node - result.peak_memory.rank
    assert (own - other) / MIB == pytest.approx(64, abs=4)
    assert shortage(result) == ([0, 1], [2])


def test_small_objects_count_and_messages_that_others_free_do_not(tmp_path):
    body = """
        for _ in range(100): comm.sendrecv(bytes(1 << 20), comm.rank ^ 1)
        if comm.rank: texts = [bytes(67 + at % 2 * 900) for at in range(60_000)]
        """
    rank, node = run(tmp_path, body, "shared", 2).peak_memory
    assert (node - rank) / MIB == pytest.approx(40, abs=4)
    assert rank / MIB - 40 == pytest.approx(30_000 * (112 + 1000) / MIB, abs=6)


def test_a_compiled_program_is_blamed_at_its_malloc(tmp_path):
    body = """
        for (int at = 0; at < 9; at++) free(malloc(50 << 20));
        for (int at = 0; at < 90; at++) if (!calloc(3, 1 << 20)) return 1;
        if (!realloc(malloc(1 << 20), 80 << 20)) return 1;
        MPI_Barrier(comm);
        MPI_Abort(comm, 1); /* it might have gone on to touch them */
        """
    machine = dryrank.Machine("cluster", memory="700MiB")
    result = dryrank.run(build(tmp_path, body), 2, machine=machine, compute="off")
    assert result.peak_memory.rank / MIB == pytest.approx(350 + 14, abs=2)
    assert shortage(result) == ([0, 1], [2])


def test_each_run_of_a_sweep_has_its_memory():
    def hold():
        from mpi4py import MPI

        return len(dryrank.folded((8 << 27) // MPI.COMM_WORLD.size, "B"))

    runs = dryrank.scale(hold, [1, 4], compute="off").runs
    assert [run.memory["rank"] >> 27 for run in runs] == [8, 2]
    assert [run.memory["node"] >> 27 for run in runs] == [8, 8]

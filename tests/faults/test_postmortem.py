import linecache
import sys

import pytest

import dryrank


def world():
    from mpi4py import MPI

    return MPI.COMM_WORLD, MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size


def run(program, ranks):
    return dryrank.run(program, ranks=ranks, compute="off")


def code_at(place):
    return linecache.getline(place.file, place.line).strip()


def send_to_the_right(nbytes):
    def program():
        comm, rank, size = world()
        comm.Send(bytes(nbytes), dest=(rank + 1) % size)
        comm.Recv(bytearray(nbytes), source=(rank - 1) % size)

    return program


def test_a_ring_of_large_sends_is_one_cycle_in_a_few_lines():
    assert run(send_to_the_right(8), 4).outcome == "finished"

    result = run(send_to_the_right(2**17), 512)

    (finding,) = result.findings
    assert (result.outcome, result.exit_status, finding.kind) == ("deadlock", 1, "unsafe-buffering")
    assert finding.message.endswith("ranks 0-511 wait in a cycle, 0 → 1 → … → 511 → 0")
    assert [code_at(place)[:9] for place in finding.places] == ["comm.Send"]
    assert finding.remarks == ["ranks 0-511, each for rank + 1"]
    assert "128 KiB, over this machine's" in finding.why
    assert len(str(result).splitlines()) < 12


def test_the_cycle_comes_before_those_who_wait_on_it_and_has_world_ranks():
    def program():
        comm, rank, _ = world()
        pair = comm.Split(rank // 2, -rank)
        if rank < 2:
            comm.recv(source=3)
        pair.recv(source=1 - pair.rank)

    (finding,) = run(program, 4).findings
    assert (finding.kind, finding.ranks) == ("deadlock", [0, 1, 2, 3])
    assert finding.message.endswith("2 → 3 → 2")
    assert [code_at(place)[:9] for place in finding.places] == ["pair.recv", "comm.recv"]
    assert finding.remarks[1] == "ranks 0, 1, for rank 3"


@pytest.mark.parametrize(
    ("sent", "wanted", "near_miss"),
    [
        ({"dest": 1, "tag": 5}, {"source": 0, "tag": 6}, "asks for tag 6, but the message"),
        ({"dest": 1}, {"source": 2}, "it is from rank 0, not rank 2"),
        ({"dest": 2}, {"source": 0}, "but to rank 2"),
        ({"dest": 1, "on_copy": True}, {"source": 0}, "on another communicator"),
    ],
)
def test_a_message_that_nearly_fits_is_named(sent, wanted, near_miss):
    def program():
        comm, rank, _ = world()
        copy = comm.Dup()
        if rank == 0:
            (copy if "on_copy" in sent else comm).send(1, sent["dest"], sent.get("tag", 0))
        elif rank == 1:
            comm.recv(**wanted)

    (finding,) = run(program, 3).findings
    assert (finding.kind, finding.ranks) == ("deadlock", [1])
    assert near_miss in finding.why


@pytest.mark.parametrize("call", ["allreduce", "allgather", "Barrier"])
def test_a_rank_that_leaves_before_a_collective_is_named(call):
    def program():
        comm, rank, _ = world()
        if rank == 5:
            sys.exit(3)
        getattr(comm, call)(*[rank] * call.islower())

    result = run(program, 8)
    (finding,) = result.findings
    assert (result.outcome, result.exit_status) == ("deadlock", 1)
    assert f"in {call}, but rank 5 has finished" in finding.message
    assert "Rank 5 exited with status 3" in finding.why


def test_a_wildcard_receive_outlives_its_senders():
    def program():
        comm, rank, _ = world()
        if rank == 0:
            comm.irecv().wait()

    assert "any rank, but ranks 1-3 have finished" in run(program, 4).findings[0].message


def test_polling_for_a_message_that_never_comes_is_a_deadlock():
    def program():
        comm, rank, _ = world()
        request = comm.irecv(source=1 - rank)
        while not request.test()[0]:
            pass

    assert run(program, 2).findings[0].message.endswith("0 → 1 → 0")


@pytest.mark.parametrize(
    ("nbytes", "outcome", "severity"), [(8, "finished", "warning"), (2**20, "deadlock", "error")]
)
def test_a_message_that_nobody_asks_for_is_unmatched(nbytes, outcome, severity):
    def program():
        comm, rank, _ = world()
        if rank == 0:
            comm.Send(bytes(nbytes), dest=1, tag=7)

    result = run(program, 2)
    (finding,) = result.findings
    assert (result.outcome, result.exit_status) == (outcome, severity == "error")
    assert (finding.kind, finding.severity) == ("unmatched-message", severity)
    assert "tag 7" in str(result)


def test_an_exception_is_shown_once_for_all_its_ranks():
    def program():
        comm, rank, _ = world()
        if rank % 2:
            raise KeyError(rank)
        comm.Barrier()

    result = run(program, 64)
    (finding,) = result.findings
    assert (result.outcome, finding.kind) == ("exception", "exception")
    assert finding.ranks == list(range(1, 64, 2))
    assert code_at(finding.places[0]) == "raise KeyError(rank)"
    assert str(result).count("Traceback") == 1
    assert finding.traceback.count("File ") == 1


def test_an_abort_comes_before_an_exception_that_follows_it():
    def program():
        comm, rank, _ = world()
        if rank == 0:
            dryrank.compute(1)
            raise KeyError("later")
        comm.Abort(2)

    assert [finding.ranks for finding in run(program, 2).findings] == [[1], [0]]


def test_probing_for_the_wrong_tag_names_the_message_that_is_there():
    def program():
        comm, rank, _ = world()
        comm.send(1, dest=rank, tag=8)
        while not comm.iprobe(tag=9):
            pass

    assert "from rank 0 with tag 8" in run(program, 1).findings[0].why


def test_the_earliest_exception_comes_first():
    def program():
        comm, rank, _ = world()
        dryrank.compute(2 - rank)
        if rank == 0:
            raise KeyError("later")
        raise ValueError("earlier")

    assert "ValueError: earlier" in run(program, 2).findings[0].message


def test_an_mpi_error_has_its_own_kind():
    def program():
        comm, _, size = world()
        comm.send(1, dest=size)

    assert run(program, 2).findings[0].kind == "invalid-argument"


def test_abort_names_its_rank_line_and_code():
    def program():
        comm, rank, _ = world()
        if rank == 2:
            comm.Abort(7)
        comm.Barrier()

    result = run(program, 4)
    (finding,) = result.findings
    assert (result.outcome, finding.kind, finding.ranks) == ("aborted", "exception", [2])
    assert code_at(finding.places[0]) == "comm.Abort(7)"
    assert "7" in finding.message

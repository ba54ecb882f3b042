import numpy as np
import pytest

import dryrank
from dryrank.api.replay import replay_files
from dryrank.errors import InputError

MACHINE = dryrank.Machine("ring", ts="2us", th="100ns", tw="1ns", flops="2Gflop/s")


def replayed(tmp_path, text):
    (tmp_path / "trace.txt").write_text(text)
    return replay_files([str(tmp_path / "trace.txt")], MACHINE)


def test_counts_are_scaled_by_their_datatype_and_flops_by_the_speed(tmp_path):
    run = replayed(tmp_path, "0 init\n0 compute 4e3\n0 send 1 0 1e3 0\n1 recv 0 0 1e3 0\n")
    assert run.time == pytest.approx(2e-6 + 2e-6 + 1e-7 + 8000e-9)
    assert replayed(tmp_path, "0 send 1 0 10\n1 recv 0 0 10").bytes == 10
    assert replayed(tmp_path, "0 init 1\n0 send 1 0 10\n1 recv 0 0 10").bytes == 80


def program():
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    rank, counts = comm.rank, [2, 3, 4]
    a, b = np.zeros(27, "i"), np.zeros(27, "i")
    requests = [comm.Irecv(a[:5]), comm.Isend(b[:5], (rank + 1) % 3, 7)]
    MPI.Request.Waitall(requests)
    comm.Sendrecv(a[:6], (rank + 1) % 3, 0, b[:8], (rank + 2) % 3, 0)
    comm.Barrier()
    comm.Bcast(a[:9], 1)
    comm.Reduce(a[:9], b[:9], root=2)
    comm.Alltoall(a, b)
    comm.Scatter(a, b[:9], 2)
    comm.Gatherv(a[: counts[rank]], [b, counts], 2)
    comm.Allgatherv(a[: counts[rank]], [b, counts])
    comm.Alltoallv([a, counts], [b, [counts[rank]] * 3])
    comm.Reduce_scatter(a[:9], b[: counts[rank]], counts)


def trace_of(rank):
    """What SimGrid 3.32 writes for the program above."""
    right, left, n = (rank + 1) % 3, (rank + 2) % 3, rank + 2
    actions = f"""init; irecv -333 -444 5 1; isend {right} 7 5 1; waitall 2;
        sendRecv 6 {right} 8 {left} 1 1; barrier; bcast 9 1 1 ; reduce 9 0 2 1 ; alltoall 9 9 1 1;
        scatter 9 9 2 1 1; gatherv {n} {"2 3 4" if rank == 2 else "0 0 0"} 2 1 1;
        allgatherv {n} 2 3 4 1 1; alltoallv 9 2 3 4 {3 * n} {n} {n} {n} 1 1;
        reducescatter 2 3 4 0 1; finalize"""
    return "".join(f"{rank} {action.strip()}\n" for action in actions.split(";"))


def test_a_trace_takes_the_time_of_the_program_that_it_records(tmp_path):
    (tmp_path / "t_files").mkdir()
    for rank in range(3):
        (tmp_path / "t_files" / f"{rank}.txt").write_text(trace_of(rank))
    run = replayed(tmp_path, "".join(f"elsewhere/t_files/{rank}.txt\n" for rank in range(3)))
    live = dryrank.run(program, 3, machine=MACHINE, compute="off")
    assert run.finish == pytest.approx(live.finish)
    assert (run.messages, run.bytes, run.findings) == (live.messages, live.bytes, [])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "the file is empty"),
        ("hello\n", ":1: not a GOAL schedule"),
        ("0 init\n0 send 2 0 8\n1 init", ":2: rank 2 does not exist"),
        ("0 init\n0 comptue 5", ":2: unknown action 'comptue'; did you mean 'compute'"),
        ("0 init\n0 compute -5", ":2: the flops cannot be -5"),
        ("0 init\n0 ibarrier", ":2: ibarrier is not supported"),
        ("0 init\n0 wait 0 0 1", ":2: no isend or irecv"),
        ("0 init\n2 init", ":2: rank 2 has actions, but rank 1 has none"),
        ("0 barrier\n1 bcast 8", ":2: this bcast meets a different barrier"),
    ],
)
def test_a_malformed_trace_is_refused_at_its_line(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        replayed(tmp_path, text)

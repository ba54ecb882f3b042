import random
import time

import numpy as np
import pytest
from ranks import launch_ranks, run_ranks, with_world

from dryrank.engine.chooser import Chooser
from dryrank.mpi.observer import MPIObserver

TS, TW, LIMIT = 2e-6, 1e-9, 1000
COSTS = {"ts": TS, "tw": TW, "th": 0, "eager_limit": LIMIT}


@pytest.mark.parametrize("size", [0, 8, LIMIT, LIMIT + 1, 10**6])
def test_a_ping_pong_costs_two_messages(size):
    @with_world
    def program(MPI, comm):
        data = np.full(size, comm.rank + 1, "B")
        if comm.rank == 0:
            comm.Send(data, 1)
            comm.Recv(data, 1)
        else:
            comm.Recv(data, 0)
            comm.Send(data + 6, 0)
        return set(data)

    run = run_ranks(program, 2, **COSTS)

    assert run.results[0] == ({7} if size else set())
    assert run.time == pytest.approx(2 * (TS + size * TW))
    assert (run.messages, run.bytes) == (2, 2 * size)


@pytest.mark.parametrize(
    ("call", "size", "outcome"),
    [
        ("Send", LIMIT, "finished"),
        ("Send", LIMIT + 1, "deadlock"),
        ("Ssend", 1, "deadlock"),
        ("Bsend", LIMIT + 1, "finished"),
    ],
)
def test_sending_head_to_head_needs_buffering(call, size, outcome):
    @with_world
    def program(MPI, comm):
        MPI.Attach_buffer(bytearray(size + MPI.BSEND_OVERHEAD))
        getattr(comm, call)(bytes(size), 1 - comm.rank)
        comm.Recv(bytearray(size), 1 - comm.rank)

    assert launch_ranks(program, 2, **COSTS).outcome == outcome


@pytest.mark.parametrize("size", [4, 4000])
def test_a_buffer_is_the_users_again_once_its_send_has_completed(size):
    @with_world
    def program(MPI, comm):
        data = bytearray(b"a" * size)
        if comm.rank == 0:
            request = comm.Isend(data, 1)
            request.Wait()
            data[:] = b"shorter"
        else:
            time.sleep(1)
            comm.Recv(data, 0)
            data.append(0)
        return data

    assert run_ranks(program, 2, **COSTS).results[1] == b"a" * size + b"\0"


@pytest.mark.parametrize("size", [3, 3000])
def test_sendrecv_replace_rotates_the_buffers(size):
    @with_world
    def program(MPI, comm):
        data = np.full(size, comm.rank)
        comm.Sendrecv_replace(data, (comm.rank + 1) % 5)
        comm.Barrier()
        comm.Isendrecv_replace(data, (comm.rank + 1) % 5).Wait()
        return set(data)

    assert run_ranks(program, 5, **COSTS).results == [{3}, {4}, {0}, {1}, {2}]


@pytest.mark.parametrize("seed", range(8))
def test_messages_from_one_sender_never_overtake(seed):
    sizes = random.Random(seed).choices([1, LIMIT // 2, 50 * LIMIT], k=12)

    @with_world
    def program(MPI, comm):
        if comm.rank:
            sends = [comm.isend((n, bytes(size)), 0, n % 3) for n, size in enumerate(sizes)]
            return MPI.Request.waitall(sends)
        status, seen = MPI.Status(), {1: [], 2: []}
        for _ in range(2 * len(sizes)):
            number, _ = comm.recv(status=status)
            seen[status.source].append(number)
        return seen

    in_order = list(range(len(sizes)))
    assert run_ranks(program, 3, **COSTS).results[0] == {1: in_order, 2: in_order}


def test_buffered_sends_hold_their_room_until_they_are_received():
    size = 2 * LIMIT

    @with_world
    def program(MPI, comm):
        if comm.rank == 1:
            for _ in range(3):
                time.sleep(1)
                comm.Recv(bytearray(size), 0)
            return None
        MPI.Attach_buffer(bytearray(2 * (size + MPI.BSEND_OVERHEAD)))
        comm.Bsend(bytes(size), 1)
        comm.Bsend(bytes(size), 1)
        with pytest.raises(MPI.Exception, match="0 of the 4192 attached are free"):
            comm.Bsend(bytes(size), 1)
        time.sleep(1.5)
        comm.Bsend(bytes(size), 1)
        MPI.Detach_buffer()
        return MPI.Wtime()

    assert run_ranks(program, 2, **COSTS).results[0] == pytest.approx(3, abs=1e-3)


def test_irecv_holds_32_kib_unless_it_is_given_more():
    @with_world
    def program(MPI, comm):
        big = bytes(40_000)
        sends = [comm.isend(big, 0), comm.isend(big, 0)]
        with pytest.raises(MPI.Exception) as raised:
            comm.irecv().wait()
        assert raised.value.error_class == MPI.ERR_TRUNCATE
        assert comm.irecv(50_000).wait() == big
        MPI.Request.waitall(sends)

    run_ranks(program, 1)


def test_a_message_cannot_be_seen_before_it_has_been_sent():
    @with_world
    def program(MPI, comm):
        if comm.rank == 0:
            time.sleep(1)
            return comm.send("late", 1)
        time.sleep(0.9)
        early = comm.iprobe(), comm.improbe()
        time.sleep(0.2)
        return early, comm.iprobe(), comm.improbe().recv(), comm.iprobe()

    assert run_ranks(program, 2).results[1] == ((False, None), True, "late", False)


def test_a_polling_loop_ends_when_the_message_arrives():
    @with_world
    def program(MPI, comm):
        if comm.rank == 0:
            time.sleep(5)
            return comm.Send(bytes(8), 1)
        request = comm.Irecv(bytearray(8), 0)
        while not request.Test():
            pass
        return MPI.Wtime()

    assert run_ranks(program, 2).results[1] == pytest.approx(5, rel=0.05)


class Last(Chooser):
    def reported(self, task, operations, over, several):
        return over[-1:]


@pytest.mark.parametrize(("chooser", "order"), [(None, [2, 1, 0]), (Last(), [0, 1, 2])])
def test_waitany_takes_the_earliest_unless_the_chooser_says_otherwise(chooser, order):
    @with_world
    def program(MPI, comm):
        if comm.rank < 3:
            time.sleep(3 - comm.rank)
            return comm.send(None, 3)
        requests = [comm.irecv(source=source) for source in range(3)]
        time.sleep(10)
        return [MPI.Request.Waitany(requests) for _ in range(3)]

    assert run_ranks(program, 4, chooser=chooser).results[3] == order


def test_cancel_withdraws_only_what_has_not_been_matched():
    @with_world
    def program(MPI, comm):
        def cancelled(request):
            request.Cancel()
            request.Wait(status := MPI.Status())
            return status.Is_cancelled()

        other = 1 - comm.rank
        unmatched = cancelled(comm.irecv(source=other, tag=1)), cancelled(comm.issend(0, other, 2))
        request = comm.irecv(source=other, tag=3)
        comm.ssend(0, other, 3)
        comm.Barrier()
        return unmatched, cancelled(request), comm.iprobe()

    assert run_ranks(program, 2, "cluster").results == [((True, True), False, False)] * 2


@pytest.mark.parametrize(("sent", "received"), [(1, 1), (4, 6), (6, 4), (12, 1), (1, 12)])
@pytest.mark.parametrize("sender", [0, 1])
def test_the_two_sides_may_cut_a_partitioned_message_differently(sent, received, sender):
    @with_world
    def program(MPI, comm):
        data, rounds = np.zeros(12), []
        if comm.rank == sender:
            request = comm.Psend_init(data, sent, 1 - sender, 5)
        else:
            request = comm.Precv_init(data, received, sender, 5)
        for turn in (1, 2):
            request.Start()
            if comm.rank == sender:
                data[:] = turn * np.arange(12)
                request.Pready_list(range(sent)[::-1])
            else:
                while not request.Parrived(received - 1):
                    pass
                assert data[-1] == 11 * turn
            request.Wait()
            rounds.append(data.tolist())
        return rounds

    assert run_ranks(program, 2).results[1 - sender] == [list(range(12)), list(range(0, 24, 2))]


def test_each_rank_has_its_own_pickler():
    @with_world
    def program(MPI, comm):
        if comm.rank == 0:
            MPI.pickle.__init__(dumps=str.encode)
        else:
            MPI.pickle.__init__(loads=lambda data: bytes(data).upper())
        comm.Barrier()
        return comm.send("text", 1) if comm.rank == 0 else (comm.recv(), MPI.pickle.PROTOCOL)

    assert run_ranks(program, 2).results[1] == (b"TEXT", 5)


def test_the_observer_hears_of_requests_and_errors():
    class Log(MPIObserver):
        heard = []

        def sending(self, actor, message):
            self.heard.append((actor.doing, message.pickled, message.size))

        def request_created(self, task, activity):
            self.heard.append("created")

        def request_finished(self, task, activity):
            self.heard.append("finished")

        def raised(self, task, problem):
            self.heard.append((task.doing, problem.kind))

    @with_world
    def program(MPI, comm):
        request = comm.Isend(bytes(9), 0)
        with pytest.raises(MPI.Exception):
            comm.Recv(bytearray(8))
        request.Wait()

    run_ranks(program, 1, observer=Log())

    assert Log.heard == [("Isend", False, 9), "created", ("Recv", "truncation"), "finished"]

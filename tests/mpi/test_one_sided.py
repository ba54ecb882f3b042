"""One-sided communication: what it moves, what it costs, and what it refuses."""

import numpy as np
import pytest
from ranks import run_ranks, with_world

import dryrank

TS, TH, TW = 1e-6, 5e-6, 1e-9
TIMED = {"ts": "1us", "th": "5us", "tw": "1ns"}
FREE = {"ts": "0us", "th": "0us", "tw": "0ns"}


def with_window(function, cells=1000):
    """Pass a function a window over an array of zeros, and that array."""

    def program(MPI, comm):
        memory = np.zeros(cells, int)
        win = MPI.Win.Create(memory, memory.itemsize, comm=comm)
        result = function(MPI, comm, win, memory)
        win.Free()
        return result

    return with_world(program)


@pytest.mark.parametrize("epoch", ["fence", "post", "lock", "lock_all"])
def test_accumulates_from_all_ranks_add_up_in_every_kind_of_epoch(epoch):
    p = 5
    data = np.random.default_rng(0).integers(100, size=(p, p, 4))

    def program(MPI, comm, win, memory):
        opening, closing = {
            "fence": ([win.Fence], [win.Fence]),
            "post": (
                [lambda: win.Post(win.group), lambda: win.Start(win.group)],
                [win.Complete, win.Wait],
            ),
            "lock": ([], [comm.Barrier]),
            "lock_all": ([win.Lock_all], [win.Unlock_all, comm.Barrier]),
        }[epoch]
        every_other = MPI.LONG.Create_vector(4, 1, 2).Commit()
        for step in opening:
            step()
        for target in range(p):
            if epoch == "lock":
                win.Lock(target)
            win.Accumulate(data[comm.rank, target], target, (1, 1, every_other))
            if epoch == "lock":
                win.Unlock(target)
        for step in closing:
            step()
        return memory[1::2].tolist(), memory[::2].any()

    results = run_ranks(with_window(program, 8), p, "cluster").results

    assert results == [(row, False) for row in data.sum(0).tolist()]


@pytest.mark.parametrize("access", ["Put", "Get"])
def test_an_access_and_its_flush_cost_a_round_trip(access):
    def program(MPI, comm, win, memory):
        win.Lock_all(MPI.MODE_NOCHECK)
        dryrank.compute(1.0 * comm.rank)
        start = MPI.Wtime()
        getattr(win, access)(np.zeros(1000, int), 1 - comm.rank)
        win.Flush_all()
        took = MPI.Wtime() - start
        win.Unlock_all()
        return took

    results = run_ranks(with_window(program), 2, **TIMED).results

    # Rank 1 is computing while it is rank 0's target.
    assert results == pytest.approx([TS + 8000 * TW + 2 * TH] * 2)


def test_a_local_flush_does_not_wait_for_the_flight():
    def program(MPI, comm, win, memory):
        win.Lock(1 - comm.rank, MPI.LOCK_SHARED)
        start = MPI.Wtime()
        win.Put(np.zeros(1000, int), 1 - comm.rank)
        win.Flush_local(1 - comm.rank)
        took = MPI.Wtime() - start
        win.Unlock(1 - comm.rank)
        return took

    assert run_ranks(with_window(program), 2, **TIMED).results == pytest.approx(
        [TS + 8000 * TW] * 2
    )


def test_a_short_accumulate_does_not_overtake_a_long_one():
    def program(MPI, comm, win, memory):
        win.Fence()
        win.Accumulate(np.full(1000, 1), 1 - comm.rank, op=MPI.REPLACE)
        win.Accumulate(np.full(1, 2), 1 - comm.rank, op=MPI.REPLACE)
        win.Fence()
        return memory[:2].tolist()

    assert run_ranks(with_window(program), 2, **TIMED).results == [[2, 1]] * 2


def hold_a_lock(kinds):
    """Each rank in turn asks for its kind of lock, holds it 1 s, and says when it got it."""

    def program(MPI, comm, win, memory):
        kind = kinds[comm.rank]
        dryrank.compute(comm.rank * 1e-3)
        if kind == "a":
            win.Lock_all()
        else:
            win.Lock(1, MPI.LOCK_EXCLUSIVE if kind == "x" else MPI.LOCK_SHARED)
        granted = round(MPI.Wtime())
        dryrank.compute(1.0)
        win.Unlock_all() if kind == "a" else win.Unlock(1)
        return granted

    return with_window(program)


@pytest.mark.parametrize(
    ("kinds", "granted"),
    [
        ("xxx", [0, 1, 2]),
        ("ssa", [0, 0, 0]),
        ("sxss", [0, 1, 2, 2]),
        ("axaa", [0, 1, 2, 2]),
        ("xaxs", [0, 1, 2, 3]),
    ],
)
def test_locks_are_granted_in_order_and_shared_where_they_can_be(kinds, granted):
    assert run_ranks(hold_a_lock(kinds), len(kinds)).results == granted


@pytest.mark.parametrize("keys", [TIMED, FREE])
def test_a_spin_lock_excludes_and_cannot_starve_its_holder(keys):
    def program(MPI, comm, win, memory):
        free, me, holder, count = (np.array([n]) for n in (0, comm.rank + 1, -1, 0))
        win.Lock_all()
        while holder[0] != 0:
            win.Compare_and_swap(me, free, holder, 0, 0)
            win.Flush(0)
        win.Rget(count, 0, 1).Wait()
        dryrank.compute(2e-5)
        win.Put(count + 1, 0, 1)
        win.Flush(0)
        win.Fetch_and_op(free, holder, 0, 0, MPI.REPLACE)
        win.Unlock_all()
        return count[0]

    assert sorted(run_ranks(with_window(program), 4, **keys).results) == [0, 1, 2, 3]


def test_a_store_to_shared_memory_is_seen_when_it_is_made_and_no_sooner():
    def program(MPI, comm):
        win = MPI.Win.Allocate_shared(8, 8, comm=comm)
        flag = np.frombuffer(win.Shared_query(0)[0], int)
        win.Lock_all()
        if comm.rank == 0:
            dryrank.compute(1e-3)
            flag[0] = 1
        while not flag[0]:
            win.Sync()
        seen = MPI.Wtime()
        win.Unlock_all()
        win.Free()
        return seen

    stored, seen = run_ranks(with_world(program), 2, "cluster").results

    assert stored <= seen < stored + 2e-6


def test_a_dynamic_window_is_addressed_where_memory_is_attached():
    def program(MPI, comm):
        win, memory = MPI.Win.Create_dynamic(comm=comm), np.zeros(4, int)
        win.Attach(memory[:2])
        address, peer = comm.sendrecv(MPI.Get_address(memory), 1 - comm.rank), 1 - comm.rank
        win.Fence()
        win.Put(np.array([7 + peer]), peer, address + 8)
        with pytest.raises(MPI.Exception) as raised:
            win.Put(np.array([1, 1]), peer, address + 8)
        win.Fence()
        win.Free()
        return memory.tolist(), raised.value.kind

    assert run_ranks(with_world(program), 2).results == [
        ([0, 7, 0, 0], "rma-bounds"),
        ([0, 8, 0, 0], "rma-bounds"),
    ]


@pytest.mark.parametrize(
    ("calls", "error_class", "kind"),
    [
        (lambda win, data: [win.Put(data, 0)], "ERR_RMA_SYNC", "rma-epoch"),
        (lambda win, data: [win.Unlock(0)], "ERR_RMA_SYNC", "rma-epoch"),
        (lambda win, data: [win.Complete()], "ERR_RMA_SYNC", "rma-epoch"),
        (lambda win, data: [win.Fence(), win.Flush(0)], "ERR_RMA_SYNC", "rma-epoch"),
        (
            lambda win, data: [win.Lock(win.group_rank), win.Put(data, 1 - win.group_rank)],
            "ERR_RMA_SYNC",
            "rma-epoch",
        ),
        (lambda win, data: [win.Lock_all(), win.Free()], "ERR_RMA_SYNC", "rma-epoch"),
        (
            lambda win, data: [win.Fence(), win.Get(data, 0), win.Lock(0)],
            "ERR_RMA_SYNC",
            "rma-epoch",
        ),
        (lambda win, data: [win.Fence(), win.Put(data, 2)], "ERR_RANK", "invalid-argument"),
        (lambda win, data: [win.Fence(), win.Put(data, 0, 3)], "ERR_RMA_RANGE", "rma-bounds"),
        (lambda win, data: [win.Fence(), win.Put(data, 0, -1)], "ERR_DISP", "rma-bounds"),
        (lambda win, data: [win.Fence(), win.Put(data, 0, (0, 1))], "ERR_TRUNCATE", "truncation"),
    ],
)
def test_misuse_raises_an_error_of_its_class_and_kind(calls, error_class, kind):
    def program(MPI, comm):
        with pytest.raises(MPI.Exception) as raised:
            calls(MPI.Win.Allocate(32, 8, comm=comm), np.zeros(2))
        return raised.value.Get_error_class() == getattr(MPI, error_class), raised.value.kind

    assert run_ranks(with_world(program), 2).results == [(True, kind)] * 2


def test_memory_can_be_resized_once_its_access_or_window_is_over():
    def program(MPI, comm):
        memory, data = bytearray(4), bytearray(4)
        win = MPI.Win.Create(memory, comm=comm)
        win.Fence()
        for access in (win.Put, win.Get):
            access([data, 4], 1 - comm.rank)
            win.Fence()
            data += b"more"
        win.Free()
        memory += b"more"

    run_ranks(with_world(program), 2)


def test_ranks_on_different_nodes_cannot_share_memory():
    def program(MPI, comm):
        with pytest.raises(MPI.Exception, match="Split_type"):
            MPI.Win.Allocate_shared(8, comm=comm)

    run_ranks(with_world(program), 2)

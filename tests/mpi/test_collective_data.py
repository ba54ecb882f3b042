"""Collectives deliver what NumPy says they should, in every form."""

import functools
import operator

import numpy as np
import pytest
from ranks import run_ranks, with_world

import dryrank

FORMS = ["blocking", "immediate", "persistent"]


def on(ranks, function, machine="complete", **keys):
    return run_ranks(with_world(function), ranks, machine, **keys).results


def invoke(comm, form, name, *args):
    if form == "blocking":
        getattr(comm, name)(*args)
    elif form == "immediate":
        getattr(comm, f"I{name.lower()}")(*args).Wait()
    else:
        request = getattr(comm, f"{name}_init")(*args)
        request.Start()
        request.Wait()
        request.Free()


def staggered(comm, seed):
    """Make the ranks enter in a random order, in the simulator and in virtual time."""
    import time

    time.sleep(np.random.default_rng([seed, comm.rank]).uniform(0, 1e-4))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("p", "machine"), [(1, "complete"), (5, "ring"), (17, "cluster")])
def test_equal_blocks_arrive_though_senders_overwrite_theirs_on_leaving(p, machine, form):
    data = np.random.default_rng(p).integers(100, size=(p, p, 3))
    root = p // 2

    def program(MPI, comm):
        me = comm.rank
        cases = [
            ("Gather", data[me, 0], data[:, 0] if me == root else None, root),
            ("Scatter", data[me], data[root, me], root),
            ("Allgather", data[me, 0], data[:, 0]),
            ("Alltoall", data[me], data[:, me]),
            ("Reduce", data[me], data.sum(0) if me == root else None, MPI.SUM, root),
            ("Allreduce", data[me], data.max(0), MPI.MAX),
            ("Reduce_scatter_block", data[me], data.sum(0)[me]),
            ("Scan", data[me], data.cumsum(0)[me]),
            ("Exscan", data[me], data[:me].sum(0)),
        ]
        for seed, (name, given, expected, *rest) in enumerate(cases):
            send = given.copy()
            receive = None if expected is None else np.zeros(expected.shape, int)
            staggered(comm, seed)
            invoke(comm, form, name, send, receive, *rest)
            send[:] = -1
            assert np.array_equal(receive, expected), name
        shared = data[me].copy()
        invoke(comm, form, "Bcast", shared, root)
        assert np.array_equal(shared, data[root])
        shared[:] = -1

    on(p, program, machine)


@pytest.mark.parametrize("seed", range(4))
def test_vector_forms_honour_counts_and_displacements(seed):
    p, root = 6, seed
    generator = np.random.default_rng(seed)
    counts = generator.integers(3, size=(p, p))
    data = generator.integers(1, 100, size=(p, p, 3))
    slots = 3 * generator.permutation(p)

    def spread(blocks, lengths):
        whole = np.zeros(3 * p, int)
        for block, length, slot in zip(blocks, lengths, slots, strict=True):
            whole[slot : slot + length] = block[:length]
        return whole

    def program(MPI, comm):
        me = comm.rank

        def check(name, send, lengths, expected, *rest):
            receive = np.zeros(3 * p, int)
            staggered(comm, seed)
            invoke(comm, FORMS[seed % 3], name, send, [receive, (lengths, slots)], *rest)
            send[0][:] = -1
            assert np.array_equal(receive, expected), name

        def own():
            return [data[me, 0].copy(), counts[me, 0]]

        def mine():
            return [spread(data[me], counts[me]), (counts[me], slots)]

        column = spread(data[:, 0], counts[:, 0])
        check("Gatherv", own(), counts[:, 0], column * (me == root), root)
        check("Allgatherv", own(), counts[:, 0], column)
        check("Alltoallv", mine(), counts[:, me], spread(data[:, me], counts[:, me]))

        share = np.zeros(counts[root, me], int)
        comm.Scatterv(mine(), share, root)
        assert np.array_equal(share, data[root, me, : len(share)])

        share = np.zeros(counts[0, me], int)
        comm.Reduce_scatter(data[me].ravel()[: counts[0].sum()], share)
        assert np.array_equal(share, data.sum(0).ravel()[counts[0, :me].sum() :][: len(share)])

    on(p, program)


@pytest.mark.parametrize("p", [3, 16])
def test_in_place_reads_the_receive_buffer(p):
    data = np.random.default_rng(p).integers(100, size=(p, p, 2))

    def program(MPI, comm):
        me = comm.rank
        for name, expected in [
            ("Alltoall", data[:, me]),
            ("Alltoallv", data[:, me]),
            ("Allgather", data[range(p), range(p)]),
            ("Allgatherv", data[range(p), range(p)]),
            ("Allreduce", data.sum(0)),
            ("Scan", data.cumsum(0)[me]),
        ]:
            both = data[me].copy()
            getattr(comm, name)(MPI.IN_PLACE, both)
            assert np.array_equal(both, expected), name

    on(p, program)


@pytest.mark.parametrize("p", [4, 16])
def test_derived_types_transpose_a_matrix(p):
    matrix = np.arange(2.0 * p * p).reshape(2 * p, p)

    def program(MPI, comm):
        column = MPI.DOUBLE.Create_vector(2, 1, p).Create_resized(0, 8).Commit()
        rows = matrix[2 * comm.rank : 2 * comm.rank + 2]
        mine, back, typed = np.zeros(2 * p), np.zeros((2, p)), np.zeros(2 * p)
        comm.Alltoall([rows, 1, column], mine)
        comm.Alltoall(mine, [back, 1, column])
        comm.Alltoallw(
            [rows, [1] * p, 8 * np.arange(p), [column] * p],
            [typed, [2] * p, 16 * np.arange(p), [MPI.DOUBLE] * p],
        )
        assert np.array_equal(mine, matrix[:, comm.rank])
        assert np.array_equal(typed, mine)
        assert np.array_equal(back, rows)

    on(p, program)


@pytest.mark.parametrize("p", [2, 7, 12])
def test_an_operator_that_does_not_commute_is_applied_in_rank_order(p):
    matrices = np.random.default_rng(p).integers(3, size=(p, 2, 2))

    def multiply(left, right, datatype):
        result = np.frombuffer(right, int).reshape(2, 2)
        result[:] = np.frombuffer(left, int).reshape(2, 2) @ result

    def program(MPI, comm):
        op, total, prefix = MPI.Op.Create(multiply), np.zeros((2, 2), int), np.zeros((2, 2), int)
        staggered(comm, p)
        comm.Allreduce(matrices[comm.rank], total, op)
        staggered(comm, p + 1)
        comm.Scan(matrices[comm.rank], prefix, op)
        assert np.array_equal(total, functools.reduce(operator.matmul, matrices))
        assert np.array_equal(prefix, functools.reduce(operator.matmul, matrices[: comm.rank + 1]))

    on(p, program)


def test_floats_are_summed_pairwise_whatever_the_order_of_entry():
    generator = np.random.default_rng(0)
    x = generator.normal(size=(6, 50)) * 10.0 ** generator.integers(-9, 9, (6, 50))

    def program(MPI, comm):
        total = np.zeros(50)
        staggered(comm, 0)
        comm.Allreduce(x[comm.rank], total)
        assert np.array_equal(total, ((x[0] + x[1]) + (x[2] + x[3])) + (x[4] + x[5]))

    on(6, program)


def test_an_operator_runs_p_minus_one_times_and_delays_by_log_p():
    folds = []

    def slow(left, right, datatype):
        folds.append(1)
        dryrank.compute(1.0)

    def program(MPI, comm):
        comm.Allreduce(np.zeros(1), np.zeros(1), MPI.Op.Create(slow))

    run = run_ranks(with_world(program), 16, ts="0us", tw="0ns")

    assert (len(folds), run.time) == (15, 4.0)


def test_persistent_calls_restart_in_any_order_with_new_data():
    def program(MPI, comm):
        value, total, shared = np.zeros(1), np.zeros(1), np.zeros(1)
        requests = [comm.Allreduce_init(value, total), comm.Bcast_init(shared, 1)]
        seen = []
        for step in range(3):
            value[0] = shared[0] = step * comm.rank
            for request in requests[:: -1 if comm.rank % 2 else 1]:
                request.Start()
            MPI.Request.Waitall(requests)
            seen.append((total[0], shared[0]))
        return seen

    assert on(4, program) == [[(0, 0), (6, 1), (12, 2)]] * 4


@pytest.mark.parametrize("p", [1, 2, 7])
def test_object_collectives_return_private_copies_in_rank_order(p):
    def program(MPI, comm):
        me, last, everyone = comm.rank, p - 1, list(range(p))
        original = [me]
        copy = comm.bcast(original, last)
        assert copy == [last] and copy is not original
        assert comm.gather(me, last) == (everyone if me == last else None)
        assert comm.scatter(iter(everyone), last) == me
        assert comm.allgather(me) == everyone
        assert comm.alltoall([(me, to) for to in everyone]) == [(by, me) for by in everyone]
        assert comm.reduce(original, operator.iadd, last) == (everyone if me == last else None)
        assert comm.allreduce(original) == everyone
        assert comm.scan(original) == everyone[: me + 1]
        assert comm.exscan(original) == (everyone[:me] or None)
        assert original == [me]

    on(p, program)


def test_each_side_of_an_intercommunicator_gets_the_other_sides_data():
    def program(MPI, comm):
        side = int(comm.rank >= 2)
        theirs = [0, 1] if side else [2, 3, 4]
        inter = comm.Split(side).Create_intercomm(0, comm, theirs[0])
        mine, total, all_theirs = np.array([comm.rank]), np.zeros(1, int), np.zeros_like(theirs)
        inter.Allreduce(mine, total)
        inter.Allgather(mine, all_theirs)
        assert (total[0], all_theirs.tolist()) == (sum(theirs), theirs)
        assert inter.allreduce([comm.rank]) == inter.allgather(comm.rank) == theirs

        root = 1 if side else MPI.ROOT if inter.rank == 1 else MPI.PROC_NULL
        total[0] = -1
        inter.Reduce(mine, total, root=root)
        inter.Bcast(mine, root)
        return total[0], mine[0], inter.gather(comm.rank, root), inter.reduce(1, root=root)

    assert on(5, program) == [(-1, 0, None, None), (9, 1, [2, 3, 4], 3), *[(-1, 1, None, None)] * 3]

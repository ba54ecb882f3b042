import copy
import pickle
import random

import pytest
from one_rank import in_one_rank
from ranks import launch_ranks, run_ranks


def test_what_a_rank_changes_on_predefined_objects_is_its_own():
    def program():
        from mpi4py import MPI

        world, key = MPI.COMM_WORLD, MPI.Datatype.Create_keyval()
        if world.rank == 0:
            MPI.INT.name = "mine"
            MPI.INT.Set_attr(key, "set")
            MPI.INFO_ENV["key"] = "value"
            MPI.FILE_NULL.Set_errhandler(MPI.ERRORS_ABORT)
            MPI.Add_error_class()
        world.Barrier()
        return (
            MPI.INT.name,
            MPI.INT.Get_attr(key),
            MPI.INFO_ENV.get("key"),
            MPI.FILE_NULL.Get_errhandler() == MPI.ERRORS_ABORT,
            world.Get_attr(MPI.LASTUSEDCODE) > MPI.ERR_LASTCODE,
        )

    assert run_ranks(program, 2).results == [
        ("mine", "set", "value", True, True),
        ("MPI_INT", None, None, False, False),
    ]


@in_one_rank
def test_freeing_a_handle_leaves_its_copies_and_constants_alone(MPI):
    info = MPI.Info.Create({"a": "1"})
    twin = MPI.Info.fromhandle(info.handle)

    info.free()
    MPI.INT.free()

    assert (info, twin["a"], MPI.INT.size) == (MPI.INFO_NULL, "1", 4)
    assert copy.deepcopy(MPI.SUM) is pickle.loads(pickle.dumps(MPI.SUM)) is MPI.SUM


@in_one_rank
def test_attributes_are_copied_and_deleted_through_their_callbacks(MPI):
    deleted = []
    doubled = MPI.Datatype.Create_keyval(lambda *a: 2 * a[2], lambda *a: deleted.append(a[2]))
    uncopied = MPI.Datatype.Create_keyval()
    first = MPI.INT.Dup()
    first.Set_attr(doubled, 1)
    first.Set_attr(doubled, 2)
    first.Set_attr(uncopied, 3)

    second = first.Dup()
    assert (second.Get_attr(doubled), second.Get_attr(uncopied)) == (4, None)
    MPI.Datatype.Free_keyval(doubled)
    second.Free()
    first.Free()

    assert deleted == [1, 4, 2]


def test_a_fatal_handler_ends_the_run_and_a_programs_own_is_called_first():
    def program():
        from mpi4py import MPI

        world, seen = MPI.COMM_WORLD, []
        world.Set_errhandler(MPI.Comm.Create_errhandler(lambda comm, code: seen.append(code)))
        with pytest.raises(MPI.Exception):
            world.Send(b"", 5)
        assert seen == [MPI.ERR_RANK]
        world.Set_errhandler(MPI.ERRORS_ARE_FATAL)
        with pytest.raises(MPI.Exception):
            world.Send(b"", 5)

    assert launch_ranks(program, 1).outcome == "aborted"


def test_group_algebra_matches_that_of_lists():
    def program():
        from mpi4py import MPI

        rng, world = random.Random(0), MPI.COMM_WORLD.group
        for _ in range(20):
            a, b = (rng.sample(range(6), rng.randint(0, 6)) for _ in "ab")
            x, y = world.Incl(a), world.Incl(b)
            assert MPI.Group.Union(x, y).Translate_ranks() == a + [r for r in b if r not in a]
            assert MPI.Group.Intersection(x, y).Translate_ranks() == [r for r in a if r in b]
            assert MPI.Group.Difference(x, y).Translate_ranks() == [r for r in a if r not in b]
            assert world.Excl(a).Translate_ranks() == sorted(set(range(6)) - set(a))
            assert (x.Compare(y) != MPI.UNEQUAL) == (set(a) == set(b))
            assert x.rank == (a.index(world.rank) if world.rank in a else MPI.UNDEFINED)
        return world.Range_incl([(5, 0, -2), (0, 0, 1)]).Translate_ranks()

    assert run_ranks(program, 6).results == [[5, 3, 1, 0]] * 6


def test_ranks_that_derive_the_same_group_share_one():
    def program():
        from mpi4py import MPI

        return MPI.COMM_WORLD.group.Excl([1, 4])._core

    first, *others = run_ranks(program, 8).results

    assert all(other is first for other in others)


@in_one_rank
def test_a_status_holds_more_than_two_gigabytes(MPI):
    status = MPI.Status()
    status.Set_cancelled(True)
    status.Set_elements(MPI.DOUBLE_INT, 2**33 + 1)

    back = pickle.loads(pickle.dumps(status))

    assert (back.count, back.cancelled, back) == (12 * 2**32 + 8, True, status)


@in_one_rank
def test_a_call_binds_and_pickles_like_a_function(MPI):
    comm, data = MPI.COMM_SELF, bytearray(2)
    send = pickle.loads(pickle.dumps(comm.Isend))

    request = send(b"ab", tag=3, dest=0)
    MPI.Comm.Recv(*[comm, data], tag=3)

    assert data == b"ab" and request.Wait()
    assert (send.__name__, send.__doc__, send.__self__) == ("Isend", "Begin a `Send`.", comm)
    assert pickle.loads(pickle.dumps(MPI.Comm.Recv)) is MPI.Comm.Recv

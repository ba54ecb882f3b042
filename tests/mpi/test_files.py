import os
import random

import numpy as np
import pytest
from one_rank import in_one_rank
from ranks import launch_ranks, run_ranks

from dryrank.mpi.io.storage import FileSystem


def create(MPI, path, comm=None):
    return MPI.File.Open(comm or MPI.COMM_WORLD, path, MPI.MODE_CREATE | MPI.MODE_RDWR)


@pytest.mark.parametrize("columns", [4, 4000])
def test_tiles_written_through_views_make_the_whole_array(tmp_path, columns):
    whole = np.arange(6.0 * columns).reshape(6, columns)

    def program():
        from mpi4py import MPI

        row, column = divmod(MPI.COMM_WORLD.rank, 2)
        shape, corner = (3, columns // 2), (3 * row, columns // 2 * column)
        tile = whole[corner[0] :, corner[1] :][: shape[0], : shape[1]].copy()
        file, back = create(MPI, tmp_path / "a"), np.empty(shape)
        file.Set_view(
            16, MPI.DOUBLE, MPI.DOUBLE.Create_subarray(whole.shape, shape, corner).Commit()
        )
        file.Iwrite_all(tile).Wait()
        file.Read_at_all_begin(0, back)
        file.Read_at_all_end(back)
        file.Close()
        return bool((back == tile).all())

    assert run_ranks(program, 4).results == [True] * 4
    assert (tmp_path / "a").read_bytes() == bytes(16) + whole.tobytes()


@in_one_rank
def test_a_view_reads_and_writes_the_bytes_that_its_tiles_list(MPI, tmp_path):
    rng, path, status = random.Random(3), tmp_path / "a", MPI.Status()
    for _ in range(60):
        content = bytearray(rng.randbytes(rng.randint(0, 90)))
        path.write_bytes(content)
        seen, skip = sorted(rng.sample(range(9), rng.randint(1, 9))), rng.randint(0, 5)
        stream = [skip + 9 * tile + place for tile in range(120) for place in seen]
        held = [place for place in stream if place < len(content)]
        first, data = rng.randint(0, 30), rng.randbytes(rng.randint(1, 30))
        file, got = create(MPI, path), bytearray(len(data))
        filetype = MPI.BYTE.Create_indexed_block(1, seen).Create_resized(0, 9).Commit()
        file.Set_view(skip, MPI.BYTE, filetype)

        file.Seek(0, MPI.SEEK_END)
        assert (file.Get_position(), file.Get_byte_offset(first)) == (len(held), stream[first])
        file.Read_at(first, got, status)
        assert list(got[: status.count]) == [content[i] for i in held[first : first + len(data)]]
        file.Write_at(first, data)
        file.Close()

        for place, byte in zip(stream[first:], data, strict=False):
            content += bytes(max(place + 1 - len(content), 0))
            content[place] = byte
        assert path.read_bytes() == content


def test_the_shared_pointer_goes_by_time_and_ordered_calls_by_rank(tmp_path):
    def program():
        from mpi4py import MPI

        import dryrank

        rank, file = MPI.COMM_WORLD.rank, create(MPI, tmp_path / "a")
        dryrank.compute(3 - rank)
        file.Write_shared(b"%d" % rank)
        file.Write_ordered(b"abc"[rank : rank + 1] * (rank + 1))
        position = file.Get_position_shared()
        file.Close()
        return position

    assert run_ranks(program, 3).results == [9] * 3
    assert (tmp_path / "a").read_bytes() == b"210abbccc"


def test_ranks_share_the_file_systems_bandwidth_and_overlap_its_latency(tmp_path):
    def program():
        from mpi4py import MPI

        file = create(MPI, tmp_path / str(MPI.COMM_WORLD.rank), MPI.COMM_SELF)
        start = MPI.Wtime()
        file.Write(bytes(1000))
        return MPI.Wtime() - start

    result = run_ranks(program, 4, file_latency="1s", file_bandwidth="1000B/s")

    assert sorted(result.results) == pytest.approx([2, 3, 4, 5], abs=1e-4)


def test_more_files_may_be_open_than_there_are_descriptors(tmp_path, monkeypatch):
    monkeypatch.setattr(FileSystem, "most_descriptors", 64)

    def program():
        from mpi4py import MPI

        world = MPI.COMM_WORLD
        file = create(MPI, tmp_path / str(world.rank), MPI.COMM_SELF)
        world.Barrier()
        file.Write(b"%d" % world.rank)
        return len(os.listdir("/dev/fd"))

    before = len(os.listdir("/dev/fd"))

    assert max(run_ranks(program, 200).results) < before + 100
    assert all((tmp_path / str(rank)).read_text() == str(rank) for rank in range(200))


def replace_while_open(directory):
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    path = directory / str(world.rank)
    file = create(MPI, path, MPI.COMM_SELF)
    world.Barrier()
    path.rename(path.with_suffix(".old"))
    path.write_text("new")
    file.Write(b"old")


def test_a_file_is_followed_when_it_is_renamed_and_closed_with_the_run(tmp_path):
    before = len(os.listdir("/dev/fd"))

    run_ranks(lambda: replace_while_open(tmp_path), 100)

    assert [path.read_text() for path in tmp_path.glob("*.old")] == ["old"] * 100
    assert len(os.listdir("/dev/fd")) <= before


def test_a_file_that_cannot_be_followed_is_not_taken_for_its_successor(tmp_path, monkeypatch):
    monkeypatch.setattr(FileSystem, "most_descriptors", 1)

    result = launch_ranks(lambda: replace_while_open(tmp_path), 2)

    assert result.outcome == "aborted"
    assert (tmp_path / "0").read_text() == "new"


@in_one_rank
def test_an_external32_file_is_big_endian(MPI, tmp_path):
    file, back = create(MPI, tmp_path / "a"), np.zeros(3, "i")
    file.Set_view(0, MPI.INT, datarep="external32")

    file.Write(np.array([1, 258], "i"))
    file.Read_at(0, back)

    assert (tmp_path / "a").read_bytes().hex() == "0000000100000102"
    assert back.tolist() == [1, 258, 0]


def test_every_rank_gets_the_error_class_that_mpich_gives(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"1234")

    def program():
        from mpi4py import MPI

        def opened(amode=MPI.MODE_RDONLY, name=path):
            return MPI.File.Open(MPI.COMM_WORLD, name, amode)

        for expected, misuse in [
            (MPI.ERR_NO_SUCH_FILE, lambda: opened(name=tmp_path / "missing")),
            (MPI.ERR_FILE_EXISTS, lambda: opened(MPI.MODE_RDWR | MPI.MODE_CREATE | MPI.MODE_EXCL)),
            (MPI.ERR_AMODE, lambda: opened(MPI.MODE_CREATE)),
            (MPI.ERR_BAD_FILE, lambda: opened(MPI.MODE_RDWR, tmp_path)),
            (MPI.ERR_READ_ONLY, lambda: opened().Write(b"x")),
            (MPI.ERR_ACCESS, lambda: opened(MPI.MODE_WRONLY).Read(bytearray(1))),
            (MPI.ERR_ARG, lambda: opened().Seek(1, os.SEEK_SET)),
            (MPI.ERR_UNSUPPORTED_DATAREP, lambda: opened().Set_view(datarep="mine")),
            (MPI.ERR_IO, lambda: opened().Read_all_end(bytearray(1))),
        ]:
            with pytest.raises(MPI.Exception) as caught:
                misuse()
            assert caught.value.Get_error_class() == expected
        return True

    assert run_ranks(program, 2).results == [True, True]

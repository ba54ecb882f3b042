import array
import gc
import pickle
import random

import numpy as np
import pytest
from one_rank import in_one_rank
from processes import passes
from random_data import random_datatype
from remote_ranks import BASE, Heap

from dryrank.faults.races.footprint import of_buffer, repeats_a_byte
from dryrank.mpi.buffers.buffer import locate
from dryrank.ranks.shared.surface.buffers.parser import parse, parse_blocks, parse_vector, parse_w


@in_one_rank
def test_every_simple_form_names_the_same_elements(MPI):
    data = np.arange(6, dtype="i")
    forms = [
        data[2:],
        array.array("i", [2, 3, 4, 5]),
        [data[2:], MPI.INT],
        (data[2:], "i"),
        [data, (4, 2)],
        [data, [None, 2], MPI.INT],
        [data, np.int64(4), 2, "i"],
    ]

    for form in forms:
        assert parse(form, False).read() == data[2:].tobytes()


@in_one_rank
def test_block_vector_and_w_forms_cut_as_they_say(MPI):
    data = np.arange(7, dtype="B")

    def cut(blocks):
        return [list(bytes(blocks.block(i).read())) for i in range(3)]

    assert parse_blocks([data, 2], False, 3).count == 6
    assert cut(parse_vector(data, False, 3)) == [[0, 1, 2], [3, 4], [5, 6]]
    assert cut(parse_vector([data, (1, 3)], False, 3)) == [[0], [3], [6]]
    assert cut(parse_vector([data, [2, 0, 1], [5, 9, 0], None], False, 3)) == [[5, 6], [], [0]]
    types = [MPI.BYTE, MPI.SHORT, MPI.BYTE.Create_vector(2, 1, 4).Commit()]
    assert cut(parse_w([data, [1] * 3, [6, 0, 1], types], False, 3)) == [[6], [0, 1], [1, 5]]


@in_one_rank
def test_a_footprint_lists_the_addresses_of_the_packed_bytes(MPI):
    for seed in range(150):
        rng = random.Random(seed)
        datatype = random_datatype(MPI, rng, 2).Commit()
        reach = abs(datatype.true_lb) + abs(datatype.true_ub) + 2 * abs(datatype.extent)
        memory = np.frombuffer(rng.randbytes(2 * reach + 1), "B")
        buffer, base = parse([memory[reach:], 2, datatype], False), memory.ctypes.data

        runs = zip(*of_buffer(buffer).listed(), strict=True) if buffer.nbytes else ()

        assert b"".join(memory[start - base : stop - base] for start, stop in runs) == buffer.read()


@in_one_rank
def test_a_type_may_reach_past_a_slice_but_not_past_its_array(MPI):
    grid = np.arange(12.0).reshape(3, 4)
    column = MPI.DOUBLE.Create_vector(3, 1, 4).Commit()

    assert parse([grid[0, 1:], 1, column], False).read() == grid[:, 1].tobytes()
    with pytest.raises(MPI.Exception, match="of a buffer that has 24") as caught:
        parse([grid[1, 1:], 1, column], False)
    assert (caught.value.Get_error_class(), caught.value.kind) == (
        MPI.ERR_BUFFER,
        "invalid-argument",
    )


@in_one_rank
def test_bottom_takes_absolute_addresses_and_refuses_relative_ones(MPI):
    first, second = np.array([1], "i"), np.array([2.5])
    places = [MPI.Get_address(first), MPI.Get_address(second)]
    both = MPI.Datatype.Create_struct([1, 1], places, [MPI.INT, MPI.DOUBLE]).Commit()

    assert parse([MPI.BOTTOM, 1, both], False).read() == first.tobytes() + second.tobytes()
    with pytest.raises(MPI.Exception, match="absolute addresses"):
        parse([MPI.BOTTOM, 1, MPI.INT], False)


@pytest.mark.parametrize(
    ("spec", "refusal"),
    [
        (3.5, TypeError),
        (b"read-only", BufferError),
        (np.zeros(4)[::2], BufferError),
        (np.zeros(2, np.dtype("d").newbyteorder()), BufferError),
        (np.zeros(2, "i,d"), KeyError),
        ([bytearray(3), "i"], ValueError),
        ([bytearray(4), -1, "i"], ValueError),
        ([bytearray(4), (1, 2), "i"], ValueError),
        ([None, 1, "i"], ValueError),
        ([bytearray(4)], ValueError),
    ],
)
def test_an_unusable_receive_buffer_raises_what_mpi4py_does(spec, refusal):
    with pytest.raises(refusal):
        parse(spec, True)


class Tensor:
    """Offers an array by one protocol alone."""

    def __init__(self, source, protocol):
        if protocol == "dlpack":
            self.__dlpack__, self.__dlpack_device__ = source.__dlpack__, source.__dlpack_device__
        else:
            self.__cuda_array_interface__ = source.__array_interface__


@pytest.mark.parametrize("protocol", ["dlpack", "cuda"])
@in_one_rank
def test_foreign_arrays_are_written_in_place(MPI, protocol):
    target = np.zeros((2, 2), "f", order="F")

    buffer = parse(Tensor(target, protocol), True)
    buffer.write(np.arange(4, dtype="f").tobytes())

    assert buffer.typemap is MPI.FLOAT._core
    assert target.tolist() == [[0, 2], [1, 3]]


def test_memory_that_only_a_gpu_can_reach_is_refused():
    tensor = Tensor(np.zeros(2), "cuda")
    tensor.__cuda_array_interface__["data"] = (8, False)

    with pytest.raises(BufferError, match="GPU"):
        parse(tensor, False)


@in_one_rank
def test_allocated_memory_lasts_until_it_is_freed(MPI):
    address = MPI.Alloc_mem(4 << 20).address
    gc.collect()
    memory = MPI.buffer.fromaddress(address, 4 << 20)

    np.frombuffer(memory, "B")[-2:] = 7

    assert memory[-3:].tobytes() == b"\0\7\7"
    assert not np.frombuffer(memory.toreadonly(), "B").flags.writeable
    MPI.Free_mem(memory)
    assert (memory.address, len(memory)) == (0, 0)


def test_a_receives_count_may_exceed_its_buffer_while_the_messages_fit(tmp_path):
    text = """
        import numpy as np, pytest
        pairs = MPI.INT.Create_vector(2, 1, 2).Commit()
        room, status = np.zeros(8, "i"), MPI.Status()
        for spec in ([room, 100, MPI.INT], [room, (100, 1), pairs]):
            comm.Sendrecv(np.arange(1, 3, dtype="i"), 0, recvbuf=spec, status=status)
            assert status.count == 8
        assert room.tolist() == [1, 2, 0, 1, 0, 2, 0, 0]
        with pytest.raises(MPI.Exception, match="does not fit"):
            comm.Sendrecv(np.arange(9, dtype="i"), 0, recvbuf=[room, 100, MPI.INT])
        with pytest.raises(MPI.Exception, match="of a buffer that has 32"):
            comm.Sendrecv_replace([room, 100, MPI.INT], 0)
        """
    (finding,) = passes(tmp_path, text, ranks=1).findings
    assert (finding.kind, finding.severity) == ("invalid-argument", "warning")


@in_one_rank
def test_remote_memory_is_read_and_written_as_local_memory_is(MPI):
    for seed in range(150):
        rng = random.Random(seed)
        datatype = random_datatype(MPI, rng, 2).Commit()
        reach = abs(datatype.true_lb) + abs(datatype.true_ub) + 2 * abs(datatype.extent)
        heap = Heap()
        heap.bytes = bytearray(rng.randbytes(2 * reach + 1))
        memory = bytearray(heap.bytes)
        local = locate(None, memoryview(memory), reach, 2, datatype._core)
        remote = locate(None, heap, BASE + reach, 2, datatype._core)

        assert remote.read() == local.read()
        if local.nbytes and not repeats_a_byte([of_buffer(local)]):
            data = rng.randbytes(rng.randint(0, local.nbytes))
            local.write(data)
            remote.write(data)
            assert (heap.bytes, len(heap.written)) == (memory, len(data))


@in_one_rank
def test_two_views_of_the_same_bytes_are_refused_in_a_collective_as_under_mpich(MPI):
    table = np.zeros((1, 2))

    for collective in (MPI.COMM_WORLD.Allgather, MPI.COMM_WORLD.Allreduce):
        with pytest.raises(MPI.Exception, match="IN_PLACE"):
            collective(table[0], table)


@in_one_rank
def test_an_array_is_read_as_itself_whatever_came_before(MPI):
    shapes = [(), (0,), (5,), (2, 3, 4)]
    arrays = [np.ones(shape, code) for code in "?bBhilqQfdgFD" for shape in shapes]
    arrays += [pickle.loads(pickle.dumps(each)) for each in arrays]  # with dtypes of their own
    arrays += [np.arange(6.0)[1:4], np.arange(6.0).reshape(2, 3).T, np.ma.masked_array([1.0, 2])]

    for data in random.Random(0).choices(arrays, k=600):
        buffer = parse(data, True)
        assert bytes(buffer.read()) == np.asarray(data).tobytes("A")
        assert (buffer.count, buffer.typemap.size) == (data.size, data.itemsize)


@in_one_rank
def test_an_array_is_refused_although_its_like_were_taken(MPI):
    plain, frozen = np.zeros(4), np.zeros(4)
    frozen.flags.writeable = False

    for wrong in (frozen, plain[::2], plain.astype(plain.dtype.newbyteorder())):
        parse(plain, True)
        with pytest.raises((ValueError, BufferError)):
            parse(wrong, True)

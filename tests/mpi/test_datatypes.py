import pickle
import random
import struct

import numpy as np
import pytest
from one_rank import in_one_rank
from random_data import datatype_facts, from_mpich, predefined_facts, random_datatype
from ranks import run_ranks


def test_random_nested_types_measure_decode_and_pack_as_in_mpich():
    seeds = list(range(300))

    (ours,) = run_ranks(lambda: datatype_facts(seeds), 1).results

    assert ours == from_mpich(datatype_facts, seeds)


def test_predefined_types_describe_themselves_as_in_mpich():
    assert run_ranks(predefined_facts, 1).results[0] == from_mpich(predefined_facts)


@in_one_rank
def test_a_type_survives_pickling(MPI):
    for seed in range(60):
        datatype = random_datatype(MPI, random.Random(seed), 2)

        copy = pickle.loads(pickle.dumps(datatype))

        assert copy != datatype
        assert (copy.size, copy.Get_extent()) == (datatype.size, datatype.Get_extent())
        assert copy.contents[:3] == datatype.contents[:3]


@pytest.mark.parametrize("order", "CF")
@in_one_rank
def test_a_subarray_receives_into_the_matching_slice(MPI, order):
    grid, expected = np.zeros((4, 5, 6), order=order), np.zeros((4, 5, 6))
    expected[1:3, 2:5, 1:2] = np.arange(1.0, 7).reshape(2, 3, 1, order=order)
    box = MPI.DOUBLE.Create_subarray(
        grid.shape, (2, 3, 1), (1, 2, 1), getattr(MPI, f"ORDER_{order}")
    )

    MPI.COMM_SELF.Sendrecv(np.arange(1.0, 7), 0, recvbuf=[grid, 1, box.Commit()])

    assert (grid == expected).all()


@pytest.mark.parametrize("length", range(1, 9))
@in_one_rank
def test_a_darray_deals_blocks_round_the_grid(MPI, length):
    array = np.arange(length * 5, dtype="i").reshape(length, 5)
    how, widths = [MPI.DISTRIBUTE_CYCLIC, MPI.DISTRIBUTE_BLOCK], [2, MPI.DISTRIBUTE_DFLT_DARG]
    for rank in range(6):
        share = MPI.INT.Create_darray(6, rank, array.shape, how, widths, [3, 2]).Commit()
        got = np.empty(share.size // 4, "i")

        MPI.COMM_SELF.Sendrecv([array, 1, share], 0, recvbuf=got)

        rows, columns = np.arange(length) // 2 % 3 == rank // 2, np.arange(5) // 3 == rank % 2
        assert got.tolist() == array[rows][:, columns].ravel().tolist()


@in_one_rank
def test_a_short_message_leaves_the_rest_of_a_strided_buffer_alone(MPI):
    target, status = np.full(9, -1, "i"), MPI.Status()
    spaced = MPI.INT.Create_vector(3, 2, 3).Commit()

    MPI.COMM_SELF.Sendrecv(np.arange(3, dtype="i"), 0, recvbuf=[target, 1, spaced], status=status)

    assert target.tolist() == [0, 1, -1, 2, -1, -1, -1, -1, -1]
    assert (status.Get_count(spaced), status.Get_elements(spaced)) == (MPI.UNDEFINED, 3)


@in_one_rank
def test_a_type_for_an_exabyte_is_only_a_description(MPI):
    side = 2**19
    box = MPI.DOUBLE.Create_subarray([side] * 3, [side // 2] * 3, [1, 1, 1]).Commit()

    assert (box.size, box.extent, box.true_lb) == (2**57, 2**60, 8 * (side**2 + side + 1))


@in_one_rank
def test_external32_is_big_endian_with_four_byte_longs(MPI):
    record = np.array([(-2, 1.5)], "l,d")
    datatype = MPI.Datatype.Create_struct([1, 1], [0, 8], [MPI.LONG, MPI.DOUBLE]).Commit()
    packed, back = bytearray(12), np.zeros_like(record)

    assert datatype.Pack_external("external32", record, packed, 0) == 12
    assert datatype.Unpack_external("external32", packed, 0, back) == 12
    assert packed == struct.pack(">id", -2, 1.5)
    assert back == record
    with pytest.raises(MPI.Exception, match="too few"):
        MPI.LONG.Pack_external("external32", np.array([2**40]), packed, 0)


@pytest.mark.skipif(np.finfo("g").nmant < 63, reason="long double is only a double")
@in_one_rank
def test_external32_long_doubles_are_ieee_quadruples(MPI):
    values, packed = np.array([1.5, -2, 0, np.longdouble(1) / 3], "g"), bytearray(64)
    back = np.empty_like(values)

    MPI.LONG_DOUBLE.Pack_external("external32", values, packed, 0)
    MPI.LONG_DOUBLE.Unpack_external("external32", packed, 0, back)

    assert [packed[i : i + 3].hex() for i in (0, 16, 32, 48)] == [
        "3fff80",
        "c00000",
        "000000",
        "3ffd55",
    ]
    assert (back == values).all()


@in_one_rank
def test_packing_past_the_end_is_refused(MPI):
    with pytest.raises(MPI.Exception) as caught:
        MPI.INT.Pack(np.arange(3, dtype="i"), bytearray(14), 4, MPI.COMM_SELF)

    assert caught.value.Get_error_class() == MPI.ERR_TRUNCATE


@in_one_rank
def test_signatures_agree_exactly_when_their_elements_do(MPI):
    rng = random.Random(1)

    def sample():
        names = rng.choices(["INT", "FLOAT"], [4, 1], k=rng.randint(1, 3))
        lengths, count = [rng.randint(1, 2) for _ in names], rng.randint(0, 4)
        types = [getattr(MPI, name) for name in names]
        typemap = MPI.Datatype.Create_struct(lengths, [0] * len(names), types)._core
        flat = [name for name, n in zip(names, lengths, strict=True) for _ in range(n)]
        return typemap.signature(count), flat * count

    for _ in range(1000):
        (received, ours), (sent, theirs) = sample(), sample()
        assert received.accepts(sent) == all(map(str.__eq__, ours, theirs))


@in_one_rank
def test_subarrays_of_one_description_are_separate_types(MPI):
    first = MPI.INT.Create_subarray((4,), (2,), (1,)).Commit()
    first.name = "first"
    second = MPI.INT.Create_subarray((4,), (2,), (1,))
    first.Free()

    assert (second.name, second.size, second.extent, second.true_lb) == ("", 8, 16, 4)
    with pytest.raises(MPI.Exception, match="not committed"):
        MPI.COMM_SELF.Send([np.zeros(4, "i"), 1, second], 0)

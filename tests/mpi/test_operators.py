from functools import reduce
from itertools import accumulate

import numpy as np
import pytest
from one_rank import in_one_rank
from random_data import from_mpich, reduction_facts
from ranks import run_ranks

from dryrank.mpi.reduction import fold, scan


def test_every_operator_on_every_basic_type_gives_or_refuses_as_mpich_does():
    assert run_ranks(reduction_facts, 1).results == [from_mpich(reduction_facts)]


@pytest.mark.parametrize("shape", [(2, 3), (50, 1), (9, 100)])
@in_one_rank
def test_sums_are_rounded_in_rank_order(MPI, shape):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=shape) * 10.0 ** rng.integers(-9, 9, shape)
    parts = [row.tobytes() for row in rows]

    assert fold(MPI.SUM, parts, MPI.DOUBLE) == reduce(np.add, rows).tobytes()
    assert scan(MPI.SUM, parts, MPI.DOUBLE) == [row.tobytes() for row in accumulate(rows)]


@in_one_rank
def test_many_small_contributions_keep_their_type(MPI):
    parts = [bytes([200, 3, 0])] * 7

    assert list(fold(MPI.SUM, parts, MPI.UINT8_T)) == [1400 % 256, 21, 0]
    assert list(fold(MPI.LXOR, parts, MPI.UINT8_T)) == [1, 1, 0]


@in_one_rank
def test_maxloc_takes_the_lower_index_of_a_tie(MPI):
    pair = np.dtype("d,i", align=True)
    left = np.array([(1, 5), (2, 5), (3, 1), (3, 9)], pair)
    right = np.array([(2, 7), (1, 7), (3, 4), (3, 4)], pair)

    MPI.MAXLOC.Reduce_local([left, MPI.DOUBLE_INT], [right, MPI.DOUBLE_INT])

    assert right.tolist() == [(2, 7), (2, 5), (3, 1), (3, 4)]


@in_one_rank
def test_a_programs_operator_sees_its_datatypes_layout_and_the_ranks_in_order(MPI):
    def append_digit(left, right, datatype):
        x, y = np.frombuffer(left, "i"), np.frombuffer(right, "i")
        assert len(y) == 3 == datatype.extent // 4
        y[::2] += 10 * x[::2]

    spaced = MPI.INT.Create_vector(2, 1, 2).Commit()
    parts = [np.array([k, 9 - k], "i").tobytes() for k in (1, 2, 3)]

    result = fold(MPI.Op.Create(append_digit), parts, spaced)

    assert np.frombuffer(result, "i").tolist() == [123, 876]

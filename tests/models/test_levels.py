"""The examples of the levels of parallelism."""

import numpy as np
import pytest
from model_examples import example
from pytest import approx


def test_a_pipelines_rate_tends_to_one_a_beat():
    rate = example("level_1_pipelines").rate
    assert [rate(1), rate(9), rate(191)] == approx([0.1, 0.5, 0.955])


@pytest.mark.parametrize("threads", [1, 2, 4, 8])
def test_more_threads_than_cores_gain_nothing(threads):
    run = example("level_2_shared_loop").simulate(threads)
    assert (run.time, run.results) == (approx(0.48 / min(threads, 4)), [[i * i for i in range(48)]])


@pytest.mark.parametrize(
    ("layout", "rows"), [("block", range(57, 65)), ("cyclic", range(8, 65, 8))]
)
def test_the_most_loaded_rank_decides(layout, rows):
    run = example("level_3_load_balance").simulate(layout)
    assert (run.time, run.results) == (approx(sum(rows) * 1e-3, rel=1e-3), [64 * 65 // 2] * 8)


def test_unlike_machines_take_units_in_proportion_to_their_speed():
    counts, *shares = example("level_4_grid").simulate().results

    assert sum(counts.values()) == 407  # the primes below 2,800
    assert list(counts) != sorted(counts)
    assert [len(share) for share in shares] == [16, 8, 4]


@pytest.mark.parametrize("n", [1, 2, 4])
def test_matrix_times_vector_on_a_mesh_takes_a_broadcast_and_a_reduction(n):
    matrix = np.random.default_rng(n).random((n, n))

    product, seconds = example("mesh_matvec").simulate(matrix, matrix[0])

    assert product == approx(matrix @ matrix[0])
    assert seconds == approx(2 * (1e-6 + 8e-9) * np.log2(n))

import numpy as np
import pytest
from model_examples import example
from pytest import approx

import dryrank


@pytest.mark.parametrize("n", [1, 2, 3, 8, 20])
def test_a_square_product_takes_3n_minus_2_beats(n):
    a, b = np.random.default_rng(n).random((2, n, n))

    run = dryrank.model("matmul", a=a, b=b)

    assert run.value == approx(a @ b)
    assert (run.beats, run.time) == (3 * n - 2, approx((3 * n - 2) * 1e-6))
    assert run.utilisation == approx(n / (3 * n - 2))


@pytest.mark.parametrize("seed", range(12))
def test_the_built_in_arrays_agree_with_numpy(seed):
    draw = np.random.default_rng(seed)
    i, j, k = draw.integers(1, 7, size=3)
    shapes = [(i, k), (k, j), k, k, j]
    a, b, x, y, z = (draw.integers(-99, 99, size=shape).astype(np.int8) for shape in shapes)
    wide_a, wide_x = a.astype(int), x.astype(int)

    assert np.array_equal(dryrank.model("matmul", a=a, b=b).value, wide_a @ b)
    assert np.array_equal(dryrank.model("matvec", a=a, b=x).value, wide_a @ x)
    assert np.array_equal(dryrank.model("fir", a=x, b=z).value, np.convolve(wide_x, z))
    assert dryrank.model("inner-product", a=x, b=y * 1j).value == wide_x @ y * 1j
    assert dryrank.model("shuffle-sum", a=x).value == wide_x.sum()


@pytest.mark.parametrize("steps", [0, 1, 3, 10])
def test_log_n_shuffles_and_exchanges_leave_the_sum_in_every_cell(steps):
    n = 2**steps
    run = dryrank.model("shuffle-sum", a=range(n))
    assert (run.beats, set(run.memory["a"])) == (steps, {n * (n - 1) // 2})


@pytest.mark.parametrize("n", [1, 2, 4])
def test_a_hexagonal_array_multiplies_matrices(n):
    a, b = np.random.default_rng(n).random((2, n, n))

    product, run = example("hexagonal_product").hexagonal_product(a, b)

    assert product == approx(a @ b)
    assert sum(run.activity) == n**3


def test_cells_need_not_be_alike_and_gaps_pass_through():
    cells = [lambda x: {"x": x + 1}, lambda x: {"x": x / 2}]

    run = dryrank.systolic(cells, "line:2", flows={"x": "east"}, inputs={"x": [[2, None, 6]]})

    assert (run.outputs, run.activity) == ({"x": [[1.5, 3.5]]}, [1, 1, 1, 1])


def test_a_value_that_crosses_between_ranks_is_a_message():
    run = dryrank.model("matmul", n=4, ranks=2, machine="ring")

    # All 16 elements of b cross the middle, in the 7 beats that their skew spreads them over.
    assert (run.messages, run.bytes) == (7, 16 * 8)
    assert run.time == approx(10 * 1e-6 + 7 * 1e-6 + 16 * 8e-9)
    assert np.array_equal(run.value, dryrank.model("matmul", n=4).value)


def test_the_page_draws_every_beat_and_keeps_names_as_text():
    run = dryrank.systolic(lambda **_: {}, "mesh:2x2", memory={"<b": 1}, beats=3)
    page = run._repr_html_()
    assert ("beat 3<" in page, "beat 4<" in page, page.count("&lt;b 1")) == (True, False, 12)


@pytest.mark.parametrize(
    ("grid", "options", "cause"),
    [
        ("mesh:4", {}, "mesh:4x4"),
        ("mesh:9999x9999", {}, "over the limit"),
        ("shuffle-exchange:6", {}, "power of two"),
        ("line:2", {}, "give `beats`"),
        ("line:2", {"flows": {"x": "south"}}, "unknown direction"),
        ("mesh:2x2", {"flows": {"x": "east"}, "inputs": {"x": [1, 2]}}, "a list for each"),
        ("line:2", {"flows": {"x": "east"}, "inputs": {"y": [[1]]}}, "unknown flow"),
        ("line:2", {"memory": {"x": [1, 2, 3]}, "beats": 1}, "shape of line:2"),
        ("line:2", {"memory": {"x": 0}, "beats": 1}, "unknown register 'z'"),
    ],
)
def test_a_malformed_array_is_refused(grid, options, cause):
    with pytest.raises(dryrank.InputError, match=cause):
        dryrank.systolic(lambda x: {"z": x}, grid, **options)


def horner(x, step=lambda x, y, c: y * x + c):
    return dryrank.systolic(
        lambda x, y, c: {"y": step(x, y, c)},
        "line:3",
        flows={"x": "east", "y": "east"},
        inputs={"x": [[x]], "y": [[0 * x]]},
        memory={"c": np.array([2, 3, 5], np.asarray(x).dtype)},
    ).outputs["y"][0][0]


@pytest.mark.parametrize(
    "step",
    [
        lambda x, y, c: y * x + c,
        lambda x, y, c: np.where(c > 0, y, 0) * np.where(c > 0, x, 0) + c,
        lambda x, y, c: y.__imul__(x) + c,
    ],
)
def test_a_cells_integers_are_exact_or_refused(step):
    x = 2**31 - 1  # the largest whose value fits

    assert horner(x, step) == 2 * x**2 + 3 * x + 5
    with pytest.raises(dryrank.InputError, match="passes 64 bits"):
        horner(x + 1, step)


def test_a_cells_unsigned_integers_wrap():
    assert horner(np.uint64(10**10)) == (2 * 10**20 + 3 * 10**10 + 5) % 2**64

from pathlib import Path

import pytest
from real_mpi import under_dryrank, under_mpich

EXAMPLES = Path(__file__).parents[2] / "examples"
RANDOM_PROGRAMS = Path(__file__).with_name("random_programs.py")


@pytest.mark.parametrize(
    ("ranks", "example", "arguments"),
    [
        (4, "jacobi.py", "--size 13 --steps 10"),
        (2, "conjugate_gradients.py", "--size 11"),
        (3, "sample_sort.py", "--keys 9000"),
        (3, "task_farm.py", "--size 24"),
        (2, "one_sided/halo.py", "2"),
        (2, "one_sided/shared_counter.py", ""),
        (2, "one_sided/count_incoming.py", ""),
    ],
)
def test_an_example_prints_what_it_prints_under_mpich(ranks, example, arguments):
    program = [EXAMPLES / example, *arguments.split()]
    assert under_dryrank(ranks, *program) == under_mpich(ranks, *program) != ""


@pytest.mark.parametrize(
    ("ranks", "seeds", "options"),
    [
        (1, 10, []),
        (2, 15, ["--machine", "ring", "--set", "eager_limit=0B"]),
        (3, 4, ["--compute", "off"]),
    ],
)
def test_random_programs_see_what_they_see_under_mpich(ranks, seeds, options):
    program = [RANDOM_PROGRAMS, 100 * ranks, seeds]
    expected = under_mpich(ranks, *program).splitlines()
    assert len(expected) == 8 * seeds
    assert under_dryrank(ranks, *options, *program).splitlines() == expected


def test_declared_compute_does_nothing_under_mpich():
    code = "import dryrank, sys; dryrank.compute(3600); print('greenlet' in sys.modules)"
    assert under_mpich(1, "-c", code) == "False\n"

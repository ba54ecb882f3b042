"""Each library's choices, on both sides of the thresholds in its source."""

import pytest

from dryrank import InputError, Machine
from dryrank.collectives.selection import choose
from dryrank.collectives.shape import Nodes, Shape

KIB = 1024


def chosen(library, operation, ranks, size, per_node=1, forced=None, **keys):
    platform = Machine("complete", library=library, collectives=forced or {}).resolve(1)
    nodes = Nodes(rank // per_node for rank in range(ranks))
    shape = Shape(ranks, size=size, count=size // 8, nodes=nodes, **keys)
    return choose(operation, shape, platform)


@pytest.mark.parametrize(
    ("library", "operation", "ranks", "per_node", "first_long", "short", "long"),
    [
        ("mpich", "bcast", 8, 1, 12 * KIB + 1, "binomial", "scatter-doubling"),
        ("mpich", "bcast", 8, 1, 512 * KIB + 1, "scatter-doubling", "scatter-ring"),
        ("mpich", "bcast", 9, 1, 12 * KIB + 1, "binomial", "scatter-ring"),
        ("mpich", "bcast", 64, 8, 512 * KIB, "two-level", "scatter-doubling"),
        ("mpich", "bcast", 48, 8, 12 * KIB, "two-level", "binomial"),
        ("mpich", "reduce", 8, 1, 2 * KIB + 1, "binomial", "rabenseifner"),
        ("mpich", "allreduce", 12, 1, 64, "recursive-doubling", "rabenseifner"),
        ("mpich", "allgather", 8, 1, 64 * KIB, "recursive-doubling", "ring"),
        ("mpich", "allgather", 10, 1, 8 * KIB, "bruck", "ring"),
        ("mpich", "alltoall", 9, 1, 257, "bruck", "scattered"),
        ("mpich", "alltoall", 7, 1, 32 * KIB + 1, "scattered", "pairwise"),
        ("mpich", "reduce_scatter_block", 8, 1, 64 * KIB, "recursive-halving", "pairwise"),
        ("cray-mpich", "allreduce", 256, 128, 256 * KIB + 1, "two-level", "rabenseifner"),
        ("cray-mpich", "alltoall", 1024, 128, 513, "bruck", "scattered"),
        ("cray-mpich", "alltoall", 2048, 128, 257, "bruck", "scattered"),
        ("openmpi", "allreduce", 15, 1, 8 * KIB, "recursive-doubling", "rabenseifner"),
        ("openmpi", "allreduce", 128, 1, 128 * KIB, "reduce-bcast", "recursive-doubling"),
        ("openmpi", "bcast", 16, 1, KIB * KIB, "binomial", "scatter-doubling"),
        ("openmpi", "alltoall", 64, 1, KIB, "bruck", "linear"),
        ("openmpi", "allgather", 48, 1, KIB, "bruck", "neighbor-exchange"),
        ("openmpi", "reduce_scatter", 8, 1, 32 * KIB, "recursive-halving", "ring"),
        ("openmpi", "scatter", 64, 1, 512, "binomial", "flat"),
    ],
)
def test_the_choice_turns_at_the_threshold(
    library, operation, ranks, per_node, first_long, short, long
):
    assert chosen(library, operation, ranks, first_long - 1, per_node) == short
    assert chosen(library, operation, ranks, first_long, per_node) == long


def test_mpich_goes_by_node_only_if_there_are_several_and_order_does_not_matter():
    assert chosen("mpich", "allreduce", 64, 8, per_node=32) == "two-level"
    assert chosen("mpich", "allreduce", 64, 8, per_node=64) == "recursive-doubling"
    assert chosen("mpich", "allreduce", 64, 8, 32, commutative=False) == "recursive-doubling"


def test_mpich_does_not_split_a_vector_for_a_users_operator():
    assert chosen("mpich", "allreduce", 8, KIB * KIB, builtin=False) == "recursive-doubling"


def test_mpichs_nonblocking_calls_have_thresholds_of_their_own():
    assert chosen("mpich", "alltoall", 9, KIB, blocking=False) == "bruck"
    assert chosen("mpich", "allreduce", 8, KIB, blocking=False) == "recursive-doubling"


@pytest.mark.parametrize(("ranks", "corners"), [(32, 32), (48, 32), (63, 32)])
def test_open_mpi_splits_only_a_vector_with_an_element_for_each_corner(ranks, corners):
    assert chosen("openmpi", "allreduce", ranks, 8 * (corners - 1)) == "linear"
    assert chosen("openmpi", "allreduce", ranks, 8 * corners) == "rabenseifner"


@pytest.mark.parametrize("operation", ["bcast", "reduce", "gather", "scatter"])
def test_the_textbooks_recursive_doubling_is_the_binomial_tree(operation):
    forced = {operation: "recursive-doubling"}

    assert chosen("openmpi", operation, 4, KIB * KIB) != "binomial"
    assert chosen("openmpi", operation, 4, KIB * KIB, forced=forced) == "binomial"


def test_a_set_algorithm_holds_for_the_variants_that_have_it():
    forced = {"allgather": "ring", "alltoall": "bruck", "alltoallw": "linear"}

    assert chosen("mpich", "allgatherv", 8, 8, forced=forced) == "ring"
    assert chosen("mpich", "alltoallv", 8, 8, forced=forced) == "scattered"
    assert chosen("mpich", "alltoallw", 8, 8, forced=forced) == "linear"


@pytest.mark.parametrize(
    ("forced", "hint"),
    [({"allreduce": "rabensiefner"}, "'rabenseifner'"), ({"all_reduce": "ring"}, "'allreduce'")],
)
def test_a_misspelt_choice_is_refused_with_the_nearest(forced, hint):
    with pytest.raises(InputError, match=hint):
        Machine("ring", collectives=forced).resolve(4)

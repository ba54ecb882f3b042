"""MPICH 5.0's choices: the default selection trees of its ch4 device and of its generic layer.

Its shared-memory collectives are off under MPI_THREAD_MULTIPLE, which mpi4py asks for, so the
phases within a node follow the generic rules too.
"""

from dryrank.collectives.shape import Shape

KIB = 1024


def choose(operation: str, shape: Shape) -> str:
    if shape.nodes is not None and shape.nodes.layered and _goes_by_node(operation, shape):
        return "two-level"
    return choose_flat(operation, shape)


def _goes_by_node(operation: str, shape: Shape) -> bool:
    match operation:
        case "bcast":
            long = 512 * KIB if shape.power_of_two else 12 * KIB
            return not shape.blocking or shape.ranks < 8 or shape.size < long
        case "reduce":
            return shape.commutative
        case "allreduce":
            return shape.commutative and shape.blocking
        case "barrier":
            return shape.blocking
        case "scan":
            return shape.nodes is not None and shape.nodes.consecutive
    return False


def choose_flat(operation: str, shape: Shape) -> str:
    """The choice that takes no notice of nodes."""
    match operation:
        case "barrier":
            return "dissemination"
        case "bcast":
            return _flat_bcast(shape)
        case "reduce":
            return "rabenseifner" if _worth_splitting(shape, 2 * KIB) else "binomial"
        case "allreduce":
            short = 8 if shape.blocking else 2 * KIB
            return "rabenseifner" if _worth_splitting(shape, short) else "recursive-doubling"
        case "gather" | "scatter":
            return "binomial"
        case "gatherv" | "scatterv":
            return "flat"
        case "allgather" | "allgatherv":
            if shape.power_of_two:
                return "recursive-doubling" if shape.total < 512 * KIB else "ring"
            return "bruck" if shape.total < 80 * KIB else "ring"
        case "alltoall" | "alltoallv" | "alltoallw" if shape.in_place:
            return "in-place"
        case "alltoall":
            # The tree says to test for fewer than 8 ranks, but the library includes 8.
            if shape.ranks > 8 and shape.size <= (256 if shape.blocking else 2 * KIB):
                return "bruck"
            return "scattered" if shape.size <= 32 * KIB else "pairwise"
        case "alltoallv" | "alltoallw":
            return "scattered"
        case "reduce_scatter" | "reduce_scatter_block":
            long = shape.commutative and shape.total >= 512 * KIB
            return "pairwise" if long else "recursive-halving"
        case "scan" | "exscan":
            return "recursive-doubling"
    return "linear"


def _flat_bcast(shape: Shape) -> str:
    # The blocking call's limits include their bounds, and the non-blocking call's do not.
    size = shape.size if shape.blocking else shape.size + 1
    if shape.ranks < 8 or size <= 12 * KIB:
        return "binomial"
    return "scatter-doubling" if shape.power_of_two and size <= 512 * KIB else "scatter-ring"


def _worth_splitting(shape: Shape, short: int) -> bool:
    """Whether the vector is long, and has an element for each corner of the hypercube."""
    return shape.size > short and shape.builtin and shape.count >= shape.corners

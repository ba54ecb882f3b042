"""The algorithms of Grama, Gupta, Karypis and Kumar's Introduction to Parallel Computing.

They go by the network and not by the size: `axes` is 1 on a ring or line, more on a torus or
mesh, and 0 elsewhere, where the hypercube's algorithms are used.
"""

from dryrank.collectives.shape import Shape


def choose(operation: str, shape: Shape, axes: int) -> str:
    on_grid = "" if axes == 0 else "ring" if axes == 1 else "torus"
    match operation:
        case "barrier":
            return "recursive-doubling" if shape.power_of_two else "dissemination"
        case "bcast" | "reduce" | "gather" | "scatter":
            return "binomial"
        case "allreduce" | "scan" | "exscan":
            return "recursive-doubling"
        case "allgather" | "allgatherv":
            return on_grid or ("recursive-doubling" if shape.power_of_two else "bruck")
        case "reduce_scatter" | "reduce_scatter_block":
            return on_grid or "recursive-halving"
        case "alltoall":
            return on_grid or "pairwise"
        case "alltoallv" | "alltoallw":
            return "pairwise"
    return "linear"

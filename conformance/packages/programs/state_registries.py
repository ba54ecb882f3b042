"""Tables in the standard library that programs add to."""

import copyreg
import functools
import itertools
import mimetypes

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
numbers = itertools.count(100 * rank)


class Mesh:
    pass


@functools.cache
def identity():
    return next(numbers)


copyreg.pickle(Mesh, lambda _: (int, (identity(),)))
mimetypes.types_map[".mesh"] = f"mesh/{rank}"
comm.Barrier()
print(rank, comm.allgather(Mesh()), mimetypes.types_map[".mesh"])

"""Seeded random datatypes and reductions. Each function gives the same under any MPI."""

import json
import random
import sys
from math import prod
from zlib import crc32

import numpy as np
from real_mpi import under_mpich

BASICS = ["BYTE", "SHORT", "INT", "DOUBLE", "C_DOUBLE_COMPLEX", "SHORT_INT", "DOUBLE_INT"]
OPERATORS = ["MAX", "MIN", "SUM", "PROD", "LAND", "LOR", "LXOR", "BAND", "BOR", "BXOR"]


def random_datatype(MPI, rng, depth):
    """A nested type with positive block lengths, whose data may run backwards or overlap."""
    if depth == 0:
        return getattr(MPI, rng.choice(BASICS))
    old, n = random_datatype(MPI, rng, depth - 1), rng.randint(1, 3)

    def some(low, high):
        return [rng.randint(low, high) for _ in range(n)]

    def darray():
        grid = some(1, 3)
        how = [rng.choice([MPI.DISTRIBUTE_BLOCK, MPI.DISTRIBUTE_CYCLIC]) for _ in grid]
        widths = [
            rng.randint(1, 2) if h == MPI.DISTRIBUTE_CYCLIC else MPI.DISTRIBUTE_DFLT_DARG
            for h in how
        ]
        # Every rank gets a whole block: MPICH misplaces a share that is only a remainder.
        rank = rng.randrange(prod(grid))
        return old.Create_darray(prod(grid), rank, some(6, 9), how, widths, grid, order)

    def struct():
        others = [random_datatype(MPI, rng, depth - 1) for _ in range(n - 1)]
        return MPI.Datatype.Create_struct(some(1, 2), some(-9, 70), [old, *others])

    order = rng.choice([MPI.ORDER_C, MPI.ORDER_F])
    constructors = [
        old.Dup,
        lambda: old.Create_contiguous(n),
        lambda: old.Create_vector(n, rng.randint(1, 3), rng.randint(-4, 5)),
        lambda: old.Create_hvector(n, rng.randint(1, 3), rng.randint(-40, 90)),
        lambda: old.Create_indexed(some(1, 3), some(-3, 9)),
        lambda: old.Create_hindexed(some(1, 3), some(-30, 90)),
        lambda: old.Create_indexed_block(rng.randint(1, 2), some(-3, 9)),
        lambda: old.Create_hindexed_block(rng.randint(1, 2), some(-30, 90)),
        lambda: old.Create_subarray(some(3, 4), some(1, 2), some(0, 1), order),
        lambda: old.Create_resized(rng.randint(-8, 8), rng.randint(1, 50)),
        struct,
        *[darray] * (depth == 1),
    ]
    return rng.choice(constructors)()


def datatype_facts(seeds):
    """For each seed: a type's measures, its contents, and the bytes that it picks from memory."""
    from mpi4py import MPI

    facts = []
    for seed in seeds:
        rng = random.Random(seed)
        datatype = random_datatype(MPI, rng, rng.randint(1, 3)).Commit()
        count, status = rng.randint(1, 3), MPI.Status()
        reach = abs(datatype.true_lb) + abs(datatype.true_ub) + count * abs(datatype.extent)
        memory = np.frombuffer(rng.randbytes(2 * reach + 1), "B")
        packed = bytearray(count * datatype.size)
        MPI.COMM_SELF.Sendrecv(
            [memory[reach:], count, datatype], 0, recvbuf=[packed, MPI.BYTE], status=status
        )
        measures = [datatype.size, *datatype.Get_extent(), *datatype.Get_true_extent()]
        counted = [status.Get_count(datatype)]
        facts.append([seed, measures, *datatype.contents[:3], counted, crc32(packed)])
    return facts


def predefined_facts():
    """What every predefined datatype, and a duplicate of it, says about itself."""
    from mpi4py import MPI

    def codes(t):
        return [t.typestr, t.typechar, MPI._typecode(t), MPI._typealign(t), t.size, t.extent]

    named = {name: t for name, t in vars(MPI).items() if isinstance(t, MPI.Datatype)}
    facts = {name: [t.name, codes(t), codes(t.Dup())] if t else None for name, t in named.items()}
    for table in ("_typedict", "_typedict_c", "_typedict_f"):
        facts[table] = {code: t.name for code, t in getattr(MPI, table).items()}
    return facts


def reduction_facts():
    """Every element-wise operator on every basic type: its result, or the class of its refusal."""
    from mpi4py import MPI

    facts = {}
    for name in sorted(dir(MPI)):
        datatype = getattr(MPI, name)
        if not isinstance(datatype, MPI.Datatype) or datatype.typechar in ("", "V"):
            continue
        # MPICH leaves these to a Fortran compiler, whose formats NumPy may not share.
        if datatype.name in ("MPI_LOGICAL", "MPI_REAL16", "MPI_COMPLEX32"):
            continue
        dtype = {"S1": "i1", "U1": "u4"}.get(datatype.typestr, datatype.typestr)
        left = np.array([0, 0, 1, 7, 100, -3, 127]).astype(dtype)
        for operator in OPERATORS:
            right = np.array([0, 2, 0, 9, 100, 5, -128]).astype(dtype)
            try:
                getattr(MPI, operator).Reduce_local([left, datatype], [right, datatype])
                facts[f"{operator} {name}"] = str(right.tolist())
            except MPI.Exception as refusal:
                facts[f"{operator} {name}"] = refusal.Get_error_class()
    return facts


def from_mpich(function, *arguments):
    """Call one of this module's functions in a process that has the real MPI."""
    return json.loads(under_mpich(1, __file__, function.__name__, json.dumps(arguments)))


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))

"""Record whom real MPICH's non-blocking collectives send to, and how much.

    export MPIR_CVAR_COLL_SCHED_DUMP=1
    for n in 6 8 9; do mpiexec -n $n python record.py; done | grep . > sends.jsonl

That variable makes a rank print its schedule whenever it makes progress on it.
"""

import json
import os
import re
import tempfile

from mpi4py import MPI

CASES = {
    "barrier": [0],
    "bcast": [96, 73728, 737280],
    "reduce": [96, 49152],
    "allreduce": [96, 49152],
    "gather": [96],
    "allgather": [96, 98304],
    "alltoall": [96, 4096, 49152],
    "reduce_scatter_block": [96, 98304],
    "scan": [96],
}
SEND = re.compile(r"Send: (\d+) of type \w+ from (\d+)")  # "from" names the destination
comm = MPI.COMM_WORLD


def call(operation, size):
    one, other = bytearray(size), bytearray(size)
    many, others = bytearray(size * comm.size), bytearray(size * comm.size)
    arguments = {
        "barrier": (),
        "bcast": (one,),
        "gather": (one, many),
        "allgather": (one, many),
        "alltoall": (many, others),
        "reduce_scatter_block": (many, one),
    }
    getattr(comm, f"I{operation}")(*arguments.get(operation, (one, other))).Wait()


def sends(operation, size):
    """Pairs of rank and bytes."""
    comm.Barrier()
    with tempfile.TemporaryFile("w+") as log:
        os.dup2(log.fileno(), 2)
        call(operation, size)
        log.seek(0)
        dump = log.read().split("=" * 32)[1]
    return [[int(to), int(count)] for count, to in SEND.findall(dump)]


for operation, sizes in CASES.items():
    for size in sizes:
        by_rank = comm.gather(sends(operation, size))
        if comm.rank == 0 and any(by_rank):  # sends sized at run time are not in the dump
            print(json.dumps({"operation": operation, "size": size, "sends": by_rank}))

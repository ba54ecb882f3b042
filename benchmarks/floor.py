"""Run a workload's own Python with MPI calls that only switch ranks: floor.py RANKS FILE ARGS...

No simulator that runs the program can be faster. No data moves, so the results are wrong.
"""

import gc
import sys
import types
from collections import deque
from pathlib import Path

from greenlet import getcurrent, greenlet

ranks, path = int(sys.argv[1]), sys.argv[2]
sys.argv = sys.argv[2:]
hub = getcurrent()
rank = 0
tasks_left = [int(sys.argv[1])] * ranks  # for the farm, whose workers wait for a last tag


class Status:
    def Get_source(self):
        return 1

    def Get_tag(self):
        tasks_left[rank] -= 1
        return 1 if tasks_left[rank] >= 0 else 3


def switch(*_):
    hub.switch()


def post(*_):
    pass


def compute_dims(size, count):
    dims = [1] * count
    for bit in range(size.bit_length() - 1):
        dims[bit % count] *= 2
    return dims


world = types.SimpleNamespace(Get_rank=lambda: rank, Get_size=lambda: ranks)
vars(world).update(dict.fromkeys(["Send", "Isend", "Irecv"], post))
vars(world).update(dict.fromkeys(["Recv", "Sendrecv", "Allreduce", "Alltoall", "Reduce"], switch))
MPI = types.SimpleNamespace(COMM_WORLD=world, Comm=object, Status=Status, Compute_dims=compute_dims)
vars(MPI).update(Request=types.SimpleNamespace(Waitall=switch), SUM=0, ANY_SOURCE=-2, ANY_TAG=-1)
sys.modules["mpi4py"] = types.SimpleNamespace(MPI=MPI)
code = compile(Path(path).read_text(), path, "exec")


def main():
    try:  # noqa: SIM105
        exec(code, {"__name__": "__main__"})
    except SystemExit:
        pass


gc.disable()
ready = deque((number, greenlet(main)) for number in range(ranks))
while ready:
    rank, task = ready.popleft()
    task.switch()
    if not task.dead:
        ready.append((rank, task))

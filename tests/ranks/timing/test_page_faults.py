"""Page faults are counted, not timed, so a plain process gives the right answer."""

import subprocess
import sys

import pytest
from compiled import needs_processes
from processes import passes

import dryrank
from dryrank.api.run import as_program, simulate
from dryrank.ranks.timing.heap import follows_glibc
from dryrank.ranks.timing.steady import Steady

pytestmark = [needs_processes, pytest.mark.skipif(not follows_glibc(), reason="another allocator")]

TEMPORARIES = """
import resource, numpy as np
def faults(): return resource.getrusage(resource.RUSAGE_SELF).ru_minflt
x, total = np.ones({size}), 0
for step in range(12):
    before = faults()
    kept = [x + n for n in range({count})]
    del kept
    total += (faults() - before) * (step > 1)
    {pause}
"""


@pytest.mark.parametrize(("size", "count"), [(50_000, 5), (200_000, 3), (200_000, 1)])
def test_ranks_in_one_heap_fault_in_as_many_pages_as_a_process_does(tmp_path, size, count):
    alone = TEMPORARIES.format(size=size, count=count, pause="") + "print(total)"
    real = int(subprocess.check_output([sys.executable, "-c", alone]))
    shared = TEMPORARIES.format(size=size, count=count, pause="comm.Barrier()")

    assert (real > 3000) == (count > 1)
    passes(tmp_path, shared + f"assert abs(total - {real}) < {real / 10 + 100}", 4, compute=1)


def test_discarding_pages_spares_every_array(tmp_path):
    passes(
        tmp_path,
        """
        import random, numpy as np
        rng, held = random.Random(rank), {}
        for step in range(150):
            name, size = rng.randrange(8), rng.randrange(8_000, 90_000)
            if name in held:
                assert (held.pop(name) == name + 1).all()
            else:
                held[name] = np.zeros(size)
                assert not held[name].any()
                held[name] += name + 1
                held[name].resize(size + 9_000 * (step % 2), refcheck=False)
                held[name][size:] = name + 1
            comm.Barrier()
        """,
        3,
        compute=1,
    )


def touch_pages_now_and_then():
    import mmap

    from mpi4py import MPI

    for step in range(9):
        with mmap.mmap(-1, 1 << 20) as block:
            for at in range(256):
                block[at * 4096 * (step % 2)] = 1
        MPI.COMM_WORLD.Barrier()


def test_a_process_tallies_its_page_faults():
    tallies = []

    class Noted(Steady):
        def charge(self, rank, where, seconds, objects, elements, alone):
            tallies.append(elements)
            return seconds

    programs = [(1, as_program(touch_pages_now_and_then, []))]
    simulate(programs, dryrank.Machine(), compute=1, seed=0, isolation="process", steady=Noted(1))

    assert [each > 200 * 4096 for each in tallies[-8:-2]] in ([0, 1] * 3, [1, 0] * 3)

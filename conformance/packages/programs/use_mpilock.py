"""Read and write locks made of windows. Requires: mpilock==2.2.1"""

from pathlib import Path

from mpi4py import MPI
from mpilock import sync

controller, counter = sync(), Path("counter")
for _ in range(3):
    with controller.write():
        counter.write_text(str(int(counter.read_text()) + 1 if counter.exists() else 1))
MPI.COMM_WORLD.Barrier()
with controller.read():
    print(counter.read_text())
controller.close()

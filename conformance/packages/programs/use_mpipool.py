"""An executor with a thread for each job. Requires: mpipool==2.2.1"""

from mpi4py import MPI
from mpipool import MPIExecutor


def cube(n):
    return n**3


with MPIExecutor() as pool:
    pool.workers_exit()
    futures = [pool.submit(cube, n) for n in range(12)]
    print([future.result() for future in futures], list(pool.map(cube, range(5))))
print(MPI.COMM_WORLD.allreduce(1))

"""A work queue that polls. Requires: mpi-master-slave==0.2.1"""

import time

from mpi4py import MPI
from mpi_master_slave import Master, Slave, WorkQueue


class Squarer(Slave):
    def do_work(self, data):
        return data, data**2


if MPI.COMM_WORLD.rank:
    Squarer().run()
else:
    master = Master(range(1, MPI.COMM_WORLD.size))
    queue, results = WorkQueue(master), []
    for number in range(20):
        queue.add_work(number)
    while not queue.done():
        queue.do_work()
        results += queue.get_completed_work()
        time.sleep(0.01)
    master.terminate_slaves()
    while MPI.COMM_WORLD.Iprobe():  # the package leaves messages, on which MPICH fails to end
        MPI.COMM_WORLD.recv()
    print(sorted(results))

# ranks: 2, expect: clean
"""Get_status shows the receive to be complete."""

import array

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
numbers = array.array("i", [1, 2, 3])
if rank == 0:
    request = comm.Irecv(numbers, 1)
    while not request.Get_status():
        pass
    squares = [number * number for number in numbers]
    request.Wait()
else:
    comm.Send(numbers, 0)

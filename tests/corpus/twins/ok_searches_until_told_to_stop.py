# ranks: 2, expect: clean
"""Both ranks poll for a long time, but their own work ends the search."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
request, candidate = comm.irecv(source=1 - rank), 1
while not request.Get_status():
    candidate = 5 * candidate % 6007
    if candidate == 1 + 6007 * rank:
        break
comm.send("stop", 1 - rank)
request.wait()

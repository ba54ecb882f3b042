# ranks: 2, expect: clean
"""A slice of a memoryview is no read."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
text = bytearray(b"hello")
if rank == 0:
    request = comm.Irecv(text, 1)
    head = memoryview(text)[:2]
    request.Wait()
    assert bytes(head) == b"he"
else:
    comm.Send(text, 0)

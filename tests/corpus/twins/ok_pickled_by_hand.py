# ranks: 2, expect: clean
"""A pickle is bytes, whoever makes it."""

import pickle

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
if rank == 0:
    comm.Send([pickle.dumps("there"), MPI.BYTE], 1)
    reply = bytearray(100)
    comm.Recv(reply, 1)
    assert pickle.loads(reply) == "back"
else:
    assert comm.recv(source=0) == "there"
    comm.send("back", 0)

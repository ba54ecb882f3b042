"""A server on the name of the host, which the other ranks resolve."""

import socket

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
with socket.socket() as server:
    server.bind((socket.gethostname(), 0))
    server.listen()
    place = comm.bcast((socket.gethostname(), server.getsockname()[1]))
    with socket.create_connection(place) as client:
        client.sendall(bytes([rank]))
        comm.Barrier()
        if rank == 0:
            print(sorted(server.accept()[0].recv(1) for _ in range(comm.size)))
        comm.Barrier()

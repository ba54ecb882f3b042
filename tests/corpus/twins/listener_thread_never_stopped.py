# ranks: 2, expect: deadlock
"""The thread waits for one more message than is sent."""

import threading

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()


def listen():
    while comm.recv() != "stop":  # <-
        pass


listener = threading.Thread(target=listen)
listener.start()
comm.send("hello", 1 - rank)
listener.join()

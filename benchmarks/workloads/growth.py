"""Small programs in which each rank does a fixed amount of work. The argument names one."""

import sys

import numpy as np

PARTS = {}


def part(function):
    PARTS[function.__name__] = function


@part
def start(MPI, comm):
    pass


@part
def halo(MPI, comm):
    grid = comm.Create_cart(MPI.Compute_dims(comm.size, 2), periods=[True, True])
    for axis in (0, 1):
        source, target = grid.Shift(axis, 1)
        grid.Sendrecv(np.zeros(8), target, recvbuf=np.zeros(8), source=source)


@part
def split(MPI, comm):
    comm.Split(comm.rank % 2, -comm.rank).Dup()


@part
def create(MPI, comm):
    comm.Create(comm.group.Excl([0]))


@part
def fence(MPI, comm):
    window = MPI.Win.Allocate(8, comm=comm)
    window.Fence()
    window.Put(np.zeros(1), (comm.rank + 1) % comm.size)
    window.Fence()
    window.Free()


@part
def locks(MPI, comm):
    window = MPI.Win.Allocate(8, comm=comm)
    window.Lock(0)
    window.Put(np.zeros(1), 0)
    window.Unlock(0)
    window.Free()


@part
def any_source(MPI, comm):
    return comm.send(1, 0) if comm.rank else [comm.recv() for _ in range(comm.size - 1)]


@part
def cycle(MPI, comm):
    comm.recv(source=(comm.rank + 1) % comm.size)


@part
def cycle_of_locks(MPI, comm):
    window = MPI.Win.Allocate(8, comm=comm)
    window.Lock(comm.rank)
    comm.Barrier()
    window.Lock((comm.rank + 1) % comm.size)


@part
def stuck_wildcards(MPI, comm):
    MPI.Request.Waitall([comm.irecv(1) for _ in range(1 if comm.rank else comm.size)])


@part
def exception(MPI, comm):
    comm.Barrier()
    raise ValueError(comm.rank)


if __name__ == "__main__":
    from mpi4py import MPI

    PARTS[sys.argv[1]](MPI, MPI.COMM_WORLD)

"""better.py, with the columns summed in a tree."""

import numpy as np
from mpi4py import MPI

import dryrank

ROWS, COLUMNS, STEPS = 1024, 4096, 4

comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
above = rank - 1 if rank > 0 else MPI.PROC_NULL
below = rank + 1 if rank < size - 1 else MPI.PROC_NULL

u = np.zeros(((ROWS + rank) // size + 2, COLUMNS))
if rank == 0:
    u[0] = 100.0

for _ in range(STEPS):
    comm.Sendrecv(u[-2], dest=below, recvbuf=u[0], source=above)
    comm.Sendrecv(u[1], dest=above, recvbuf=u[-1], source=below)

    u[1:-1, 1:-1] = (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]) / 4
    dryrank.compute(10e-9 * u[1:-1].size)

    heat = np.empty(COLUMNS)
    comm.Reduce(u[1:-1].sum(axis=0), heat)

    if rank == 0:
        print(f"warmest column: {heat.max() / ROWS:.4f} degrees")

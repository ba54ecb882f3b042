"""slow.py, with all ranks exchanging their rows at once."""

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

    heat = u[1:-1].sum(axis=0)
    if rank == 0:
        part = np.empty_like(heat)
        for source in range(1, size):
            comm.Recv(part, source=source)
            heat += part
    else:
        comm.Send(heat, dest=0)

    if rank == 0:
        print(f"warmest column: {heat.max() / ROWS:.4f} degrees")

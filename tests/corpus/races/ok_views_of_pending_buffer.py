# ranks: 2, expect: clean
"""Taking views of a pending buffer, and passing it about, reads nothing."""

import numpy as np
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
grid = np.zeros((2, 3))
request = comm.Irecv(grid, 1 - rank)
views = [grid.T, grid[0], grid[..., None], grid.ravel(), np.asarray(grid), *np.split(grid, 2)]
views += [row.view("i8") for row in grid]
top, bottom = grid
named = dict(zip("ab", grid, strict=True))
assert grid is not None and np.shape(grid) == (2, 3) and grid.nbytes == 48
comm.Send(np.ones(6), 1 - rank)
assert request.Wait() and grid.all()

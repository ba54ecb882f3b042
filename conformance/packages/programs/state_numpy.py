"""Print options, error handling and random numbers through SciPy."""

import numpy as np
import scipy.stats
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
np.set_printoptions(precision=rank + 1)
np.seterr(divide="raise" if rank % 2 else "ignore")
np.random.seed(rank)
comm.Barrier()
draws = scipy.stats.norm.rvs(size=2)
comm.Barrier()
print(rank, draws, np.geterr()["divide"], scipy.stats.poisson(5).rvs(3), np.random.rand())

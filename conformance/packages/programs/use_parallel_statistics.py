"""Running means and histograms. Requires: parallel-statistics==0.13"""

import numpy as np
from mpi4py import MPI
from parallel_statistics import ParallelHistogram, ParallelMeanVariance

comm = MPI.COMM_WORLD
samples = np.random.default_rng(comm.rank).normal(size=100)
moments, histogram = ParallelMeanVariance(2), ParallelHistogram(np.linspace(-3, 3, 7))
moments.add_data(comm.rank % 2, samples)
histogram.add_data(samples)
print(comm.rank, np.round(moments.collect(comm, "allgather"), 10).tolist(), histogram.collect(comm))

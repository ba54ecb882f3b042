"""Nested sampling with compiled parts, which finds MPI by itself. Requires: ultranest==4.6.3"""

import logging

import numpy as np
import ultranest
from mpi4py import MPI

np.random.seed(MPI.COMM_WORLD.rank)
logging.disable(logging.INFO)
sampler = ultranest.ReactiveNestedSampler(
    ["a", "b"], lambda x: -0.5 * np.sum(x**2), lambda unit: 10 * unit - 5
)
result = sampler.run(min_num_live_points=64, max_iters=40, show_status=False, viz_callback=False)
if MPI.COMM_WORLD.rank == 0:
    print(sampler.mpi_size, result["niter"], result["ncall"], f"{result['logz']:.9f}")

"""Nested sampling over mpi4py.futures. Requires: dynesty==3.2.0"""

import dynesty
import numpy as np
from mpi4py.futures import MPICommExecutor


def log_likelihood(x):
    return -0.5 * np.sum(x**2)


def prior(unit):
    return 10 * unit - 5


with MPICommExecutor() as pool:
    if pool is not None:
        sampler = dynesty.NestedSampler(
            log_likelihood, prior, 2, 20, pool=pool, queue_size=2, rstate=np.random.default_rng(1)
        )
        sampler.run_nested(maxiter=30, print_progress=False)
        print(sampler.results.niter, sampler.results.logz[-1])

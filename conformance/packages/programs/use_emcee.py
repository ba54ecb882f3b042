"""Ensemble sampling over a pool. Requires: emcee==3.1.6 schwimmbad==0.4.2"""

import emcee
import numpy as np
from schwimmbad import MPIPool


def log_density(x):
    return -0.5 * np.sum((x - 1) ** 2)


pool = MPIPool()
np.random.seed(1)
sampler = emcee.EnsembleSampler(8, 2, log_density, pool=pool)
sampler.run_mcmc(np.random.randn(8, 2), 20)
print(sampler.get_chain(flat=True).mean(axis=0), sampler.acceptance_fraction)

"""Chains of slice samplers, each with a pool. Requires: zeus-mcmc==2.5.4"""

import random

import numpy as np
import zeus


def log_density(x):
    return -0.5 * np.sum(x**2)


with zeus.ChainManager(2) as manager:
    chain = manager.get_rank
    random.seed(chain)
    np.random.seed(chain)
    sampler = zeus.EnsembleSampler(6, 2, log_density, pool=manager.get_pool, verbose=False)
    sampler.run_mcmc(np.random.randn(6, 2), 3, progress=False)
    print(chain, sampler.get_chain().shape, manager.allgather(chain))

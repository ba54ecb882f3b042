"""Distributed arrays, which use MPI only if a launcher is seen. Requires: mpiarray==0.2.1"""

import mpiarray
import numpy as np

numbers = mpiarray.array(np.arange(48.0).reshape(8, 6))
result = 2 * numbers + np.sin(numbers)
print(numbers.local.shape, f"{result.sum():.9f}", result.gather()[:, 0].round(9).tolist())

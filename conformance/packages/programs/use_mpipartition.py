"""Particles sent to their owners, with a halo. Requires: mpipartition==1.5.0"""

import numpy as np
from mpipartition import Partition, distribute, overload

partition = Partition(dimensions=2, create_neighbor_topo=True)
generator = np.random.default_rng(partition.rank)
particles = {axis: generator.random(200) for axis in "xy"}
owned = distribute(partition, 1.0, particles, ["x", "y"])
padded = overload(partition, 1.0, owned, 0.1, ["x", "y"])
print(partition.rank, len(owned["x"]), len(padded["x"]), f"{padded['y'].sum():.9f}")

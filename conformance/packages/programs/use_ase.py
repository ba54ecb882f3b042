"""Atomic simulation, with a lazy `world` and files that one rank writes. Requires: ase==3.30.0"""

import ase.io
from ase.build import bulk
from ase.calculators.emt import EMT
from ase.parallel import broadcast, parprint, world
from mpi4py import MPI

atoms = bulk("Cu", a=3.5 + 0.05 * MPI.COMM_WORLD.rank)
atoms.calc = EMT()
parprint(world.size, f"{world.sum_scalar(atoms.get_potential_energy()):.10f}")
ase.io.write("copper.xyz", atoms)
world.barrier()
print(world.rank, broadcast(world.rank + 7), f"{ase.io.read('copper.xyz').get_volume():.6f}")

"""Pencil FFTs with compiled FFTW wrappers. Requires: mpi4py-fft==2.0.6"""

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

fft = PFFT(MPI.COMM_WORLD, (8, 12, 10), dtype=float, planner_effort="FFTW_ESTIMATE")
whole = np.random.default_rng(1).random((8, 12, 10))
field = newDistArray(fft, False)
field[:] = whole[field.local_slice()]
spectrum = fft.forward(field, newDistArray(fft, True))
assert np.allclose(spectrum, np.fft.rfftn(whole, norm="forward")[spectrum.local_slice()])
moved = field.redistribute(0)
print(MPI.COMM_WORLD.rank, spectrum.shape, moved.shape, f"{abs(np.asarray(spectrum)).sum():.10f}")
fft.destroy()

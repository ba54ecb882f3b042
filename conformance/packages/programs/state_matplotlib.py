"""Plot settings and the current figure. Requires: matplotlib"""

import matplotlib.pyplot as plt
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
plt.switch_backend("agg")
if rank % 2:
    plt.style.use("ggplot")
plt.rcParams["font.size"] = 10 + rank
plt.rc("lines", linewidth=1 + rank)
with plt.rc_context({"figure.dpi": 50 + rank}):
    comm.Barrier()
    (line,) = plt.plot([0, rank])
comm.Barrier()
settings = [plt.rcParams[key] for key in ("font.size", "axes.grid", "figure.dpi")]
print(rank, settings, line.get_linewidth(), len(plt.gca().lines), plt.gcf().dpi)

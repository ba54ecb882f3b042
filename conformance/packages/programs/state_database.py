"""One SQLite file, written in turn, and warnings as errors on some ranks."""

import sqlite3
import warnings

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
warnings.simplefilter("error" if rank % 2 else "ignore")
database = sqlite3.connect("results.db", timeout=30)
with database:
    database.execute("create table if not exists results (rank)")
    database.execute("insert into results values (?)", (rank,))
comm.Barrier()
try:
    warnings.warn("diverged", stacklevel=1)
except UserWarning:
    print(rank, database.execute("select sum(rank) from results").fetchall())

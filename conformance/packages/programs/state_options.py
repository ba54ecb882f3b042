"""Options that are set through functions. Requires: pandas scikit-learn"""

import pandas as pd
import sklearn
from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.rank
pd.set_option("display.precision", rank + 1)
pd.options.display.max_rows = 10 + rank
sklearn.set_config(working_memory=100 + rank)
comm.Barrier()
print(rank, pd.get_option("display.precision"), pd.options.display.max_rows)
print(rank, sklearn.get_config()["working_memory"])

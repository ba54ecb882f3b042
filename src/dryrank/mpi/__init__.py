"""Be mpi4py.MPI."""

# ranks: 2, expect: collective-mismatch
"""Rank 0 has an edge to rank 1, which does not list it."""

from mpi4py import MPI

comm = MPI.COMM_WORLD
rank = comm.Get_rank()
graph = comm.Create_dist_graph_adjacent([], [1] if rank == 0 else [])  # <-
graph.neighbor_allgather(rank)  # <-

"""The rules by which each MPI library chooses an algorithm."""

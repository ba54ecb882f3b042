"""Run unmodified mpi4py programs on a simulated parallel machine."""

"""Drive a program through the choices that MPI leaves open."""

"""The public functions of the other models of computation."""

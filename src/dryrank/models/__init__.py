"""The other models of parallel computing, executed on the engine."""

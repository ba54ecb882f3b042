"""Task graphs: what limits their parallelism, and their schedules run on a machine."""

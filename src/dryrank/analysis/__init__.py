"""Turn traces and sweeps into causes, and fit machines."""

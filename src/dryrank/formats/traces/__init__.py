"""Write a run's trace for other tools."""

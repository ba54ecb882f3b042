"""Point-to-point communication."""

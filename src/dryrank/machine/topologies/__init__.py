"""The networks, each a small value that computes its routes."""

"""Measure a network, and load it with routes, traffic and embeddings."""

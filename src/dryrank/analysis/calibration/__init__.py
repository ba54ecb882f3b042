"""Fit a machine to what benchmarks measured."""

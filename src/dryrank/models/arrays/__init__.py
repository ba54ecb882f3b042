"""Systolic and SIMD arrays."""

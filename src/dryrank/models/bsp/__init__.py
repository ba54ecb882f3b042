"""Bulk-synchronous parallel programs (Valiant, 1990)."""

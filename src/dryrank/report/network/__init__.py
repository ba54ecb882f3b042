"""Show a network: its figures in words, and its picture."""

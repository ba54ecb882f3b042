"""The summaries and pages of the other models of computation."""

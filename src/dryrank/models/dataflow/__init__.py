"""Static and tagged-token dataflow machines."""

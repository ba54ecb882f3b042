"""The parts of a page that show a trace: timeline, source, traffic matrix and network."""

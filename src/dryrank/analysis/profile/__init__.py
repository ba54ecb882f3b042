"""Explaining a recorded run: costs by line, the critical path, what-ifs and advice."""

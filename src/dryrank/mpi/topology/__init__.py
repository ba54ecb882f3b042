"""Communicators whose ranks know their neighbours: grids, graphs and distributed graphs."""

"""Describe hardware: topologies, routes, placement, costs and presets."""

"""Finds races: on the buffers of pending operations, and on window memory."""

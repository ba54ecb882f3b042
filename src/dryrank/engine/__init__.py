"""Advance virtual time: the event queue, matching, protocols and link sharing."""

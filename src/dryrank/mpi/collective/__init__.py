"""Collective calls: the data moves once, and an algorithm's messages take the time."""

"""Recorded or generated communication, run again on any machine."""

"""Let a program run many times, and leave the world as if it had run once."""

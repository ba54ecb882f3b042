"""Find deadlocks, races and misuse."""

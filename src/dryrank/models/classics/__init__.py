"""Small textbook models, each run on the engine."""

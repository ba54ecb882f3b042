"""Show a result, in the terminal or as a page."""

"""Machine files that come with dryrank, one a preset."""

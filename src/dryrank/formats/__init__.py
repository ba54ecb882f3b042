"""Read and write files, a module a format."""

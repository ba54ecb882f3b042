"""Make one interpreter look like many processes."""

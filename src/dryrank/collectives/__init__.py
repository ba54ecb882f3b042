"""Say who sends how much to whom in each algorithm, and choose one."""

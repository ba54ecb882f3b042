"""Who sends how much to whom, round by round. Costs are for p ranks and blocks of m bytes."""

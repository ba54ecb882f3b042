"""One-sided communication: windows, the accesses to them, and the epochs that allow those."""

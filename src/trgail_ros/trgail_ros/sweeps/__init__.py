"""`trgail sweep`: many runs from one file, and their tables and plots."""
